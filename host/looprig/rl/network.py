"""An ONNX file as a function from an observation to an action, with the memory that it keeps."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from gymnasium import spaces

from looprig.core.random import Random
from looprig.errors import InputError
from looprig.experiment.own.policy import LARGEST_POLICY_MB
from looprig.files import read_bytes

_LAST_ACTION, _NEXT, _LOGITS = "last_action", "next_", "logits"
_TYPES = {"float": "float32", "double": "float64"}  # ONNX's other names are NumPy's too


class Network:
    """Raises InputError for a file whose inputs and outputs do not fit the spaces.

    With `random`, an action is drawn from logits. Without, it is the likeliest.
    """

    def __init__(
        self,
        path: Path,
        observation_space: spaces.Space[Any],
        action_space: spaces.Space[Any],
        random: Random | None,
    ) -> None:
        self._path, self._session = path, _session_of(path)
        self._observation_space, self._action_space = observation_space, action_space
        self._inputs = {input.name: input for input in self._session.get_inputs()}
        self._outputs = [output.name for output in self._session.get_outputs()]
        self._memories = [name for name in self._inputs if _NEXT + name in self._outputs]
        others = [name for name in self._inputs if name not in (*self._memories, _LAST_ACTION)]
        if len(others) != 1:
            cure = f"any other is `{_LAST_ACTION}`, or a memory X with an output `{_NEXT}X`"
            raise InputError(f"{path}: needs one input for the observation, not {others}; {cure}")
        self._observation_input, self._random = others[0], None
        self.forget()
        self.act(_zeros_of(observation_space))  # so that a misfit shows before the session
        self.forget()
        self._random = random

    def forget(self) -> None:
        """For a new episode."""
        self._kept = {
            name: np.zeros(_sizes_of(input), _type_of(input))
            for name, input in self._inputs.items()
            if name != self._observation_input
        }

    def act(self, observation: Any) -> Any:
        """Runs the network on one observation, and returns its action."""
        if isinstance(self._observation_space, spaces.Dict | spaces.Tuple):
            observation = spaces.flatten(self._observation_space, observation)
        feed = {self._observation_input: self._fitted(self._observation_input, observation)}
        try:
            results = self._session.run(None, feed | self._kept)
        except Exception as error:  # its errors have no common class
            raise InputError(f"{self._path}: cannot be run: {error}") from None
        outputs = dict(zip(self._outputs, results, strict=True))
        self._kept = {name: outputs.pop(_NEXT + name) for name in self._memories}
        action = self._action_in(outputs)
        if _LAST_ACTION in self._inputs:
            flat = spaces.flatten(self._action_space, action)
            self._kept[_LAST_ACTION] = self._fitted(_LAST_ACTION, flat)
        return action

    def _fitted(self, name: str, value: Any) -> np.ndarray:
        """With the input's type, and with an axis for the batch if it has one."""
        input = self._inputs[name]
        array = np.asarray(value, _type_of(input))
        array = array[np.newaxis] if array.ndim < len(input.shape) else array
        sizes = zip(input.shape, array.shape, strict=False)
        if array.ndim != len(input.shape) or any(
            type(size) is int and size != n for size, n in sizes
        ):
            raise InputError(
                f"{self._path}: its input {name!r} has the shape {input.shape}, and this seat "
                f"gives {list(np.shape(value))}; it was trained on another task or other settings"
            )
        return array

    def _action_in(self, outputs: Mapping[str, Any]) -> Any:
        if not isinstance(self._action_space, spaces.Dict):
            named = [name for name in (_LOGITS, "action") if name in outputs]
            return self._part(self._action_space, outputs, [*named, *outputs])
        return {
            name: self._part(space, outputs, [f"{name}_{_LOGITS}", name])
            for name, space in self._action_space.items()
        }

    def _part(self, space: spaces.Space[Any], outputs: Mapping[str, Any], names: list[str]) -> Any:
        """From the first of these outputs that there is."""
        if (name := next((name for name in names if name in outputs), None)) is None:
            raise InputError(f"{self._path}: has no output for {space}, such as {names}")
        values = np.ravel(outputs[name])
        if np.isnan(values).any():
            raise InputError(f"{self._path}: its output {name!r} is not a number: {values}")
        if isinstance(space, spaces.Discrete) and len(values) == space.n > 1:
            return int(space.start) + self._choose(values, is_drawn=name.endswith(_LOGITS))
        if len(values) == np.prod(space.shape or ()):
            action = values.reshape(space.shape or ())
            if isinstance(space, spaces.Box):
                return np.clip(action, space.low, space.high).astype(space.dtype)
            if (action == action.round()).all() and space.contains(action.astype(space.dtype)):
                return action.astype(space.dtype)[()]
        raise InputError(f"{self._path}: its output {name!r} is {values}, and no action of {space}")

    def _choose(self, values: np.ndarray, is_drawn: bool) -> int:
        if not (is_drawn and self._random):
            return int(values.argmax())
        weights = np.exp(values.astype(float) - values.max()).cumsum()
        return int(np.searchsorted(weights, self._random.uniform(0, weights[-1]), side="right"))


def _session_of(path: Path) -> onnxruntime.InferenceSession:
    try:
        return _load(read_bytes(path, LARGEST_POLICY_MB))
    except InputError:
        raise
    except Exception as error:  # its errors have no common class
        cure = "export it as one ONNX file, with its weights inside"
        raise InputError(f"{path}: cannot be loaded; {cure} ({error})") from None


@lru_cache(8)
def _load(content: bytes) -> onnxruntime.InferenceSession:
    """One thread gives the same results each time, and leaves the other cores to the session."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    # Weights in a second file would escape the hash.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", __file__
    )
    return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])


def _sizes_of(input: Any) -> list[int]:
    return [size if type(size) is int else 1 for size in input.shape]


def _type_of(input: Any) -> str:
    name: str = input.type.removeprefix("tensor(").removesuffix(")")
    return _TYPES.get(name) or name


def _zeros_of(space: spaces.Space[Any]) -> Any:
    if isinstance(space, spaces.Box):
        return np.clip(np.zeros(space.shape, space.dtype), space.low, space.high)
    return space.sample()
