"""Works out a person's pay from their score."""

from decimal import ROUND_HALF_UP, Decimal

from looprig.experiment.schema.pages import PaymentTable


def amount_for(score: float | None, terms: PaymentTable) -> float:
    """In decimal arithmetic, as a clerk would: half a cent goes up."""
    base, per_point, points = (
        Decimal(f"{amount:.12g}") for amount in (terms.base, terms.per_point, score or 0)
    )
    cents = (100 * (base + per_point * points)).to_integral_value(ROUND_HALF_UP)
    amount = max(float(cents / 100), terms.least)
    return amount if terms.most is None else min(amount, terms.most)
