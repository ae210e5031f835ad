"""The families that a model may name, whose arguments are each one number."""

from bayesdeck.kernel.distributions import bounded, counts, positive, real
from bayesdeck.kernel.distributions.family import Family

FAMILIES: dict[str, Family] = {
    family.name: family
    for module in (real, positive, bounded, counts)
    for family in vars(module).values()
    if isinstance(family, Family)
}
