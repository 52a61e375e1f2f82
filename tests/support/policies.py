"""Small policies as ONNX files, with weights that a test can reason about."""

import numpy as np
import onnx
from onnx import numpy_helper


def write_policy(path, graph, **weights):
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["" : 17]>\npolicy {graph}')
    for name, values in weights.items():
        array = np.asarray(values)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    onnx.save(model, path)
    return path


def write_restless(path, observed, actions):
    """Any change in what it has ever observed or done soon changes what it does."""
    random = np.random.default_rng(0)
    graph = f"""
    (float[1,{observed}] seen, float[1,{actions}] last_action, float[1,{actions}] mood)
    => (float[1,{actions}] action, float[1,{actions}] next_mood) {{
        sight = MatMul(seen, W)
        deed = MatMul(last_action, V)
        phase = Sum(sight, deed, mood)
        next_mood = Sin(phase)
        action = Identity(next_mood)
    }}"""
    weights = {"W": (observed, actions), "V": (actions, actions)}
    return write_policy(
        path, graph, **{name: random.normal(size=it) for name, it in weights.items()}
    )


def write_left_paddle(path):
    """Follows the ball of Cooperative Pong. Its actions are to stay, to go up and to go down."""
    graph = """
    (uint8[280,480,3] frame) => (float[1,3] action) {
        pixels = Cast<to = 1>(frame)
        columns = ReduceMean<axes = [2], keepdims = 0>(pixels)
        rows = MatMul(columns, ball_and_paddle)
        tops = ArgMax<axis = 0>(rows)
        places = Cast<to = 1>(tops)
        action = Gemm(places, ways, middles)
    }"""
    masks = np.zeros((480, 2))
    masks[12:420, 0] = masks[:10, 1] = 1
    ways, middles = [[0.0, -1, 1], [0, 1, -1]], [[6.0, 15, -15]]
    return write_policy(path, graph, ball_and_paddle=masks, ways=ways, middles=middles)
