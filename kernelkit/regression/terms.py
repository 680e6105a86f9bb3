"""A kernel as a sum of terms, each with a factor that sets its size."""

from collections.abc import Collection

from ..kernels import Constant, Kernel, Product, Scaled, Sum
from ..kernels.algebra import Mapped
from ..validation import one_of


def terms_of(k: Kernel, prefix: str = "") -> dict[str, Kernel]:
    """Return the kernels that add up to k, by the prefix of their parameters' names."""
    if isinstance(k, Sum):
        return terms_of(k.k1, f"{prefix}k1__") | terms_of(k.k2, f"{prefix}k2__")
    return {prefix: k}


def factor_of(k: Kernel) -> str | None:
    """Return the name of a parameter that multiplies all of k, if there is one."""
    if isinstance(k, Scaled | Constant):
        return "c"
    for name, part in k.parts().items() if isinstance(k, Product | Mapped) else []:
        if factor := factor_of(part):
            return f"{name}__{factor}"
    return None


def with_factors(k: Kernel) -> Kernel:
    """Give each term a factor if it has none, so that it can take on the scale of y."""
    if isinstance(k, Sum):
        return Sum(with_factors(k.k1), with_factors(k.k2))
    return k if factor_of(k) else 1 * k


def fixed_names(k: Kernel, fixed: Collection[str]) -> set[str]:
    """Return the names in `with_factors(k)` that `fixed` means. It may use k's."""
    known = {
        name: name for name in [*with_factors(k).hyperparameters(), "noise", "mean"]
    }
    for prefix, term in terms_of(k).items():
        for name in [] if factor_of(term) else term.hyperparameters():
            known[f"{prefix}kernel__{name}"] = prefix + name
    names = set()
    for end in [fixed] if isinstance(fixed, str) else fixed:
        matches = [
            name
            for name, as_stated in known.items()
            if any(f"__{n}".endswith(f"__{end}") for n in (name, as_stated))
        ]
        names.update(matches or [one_of(end, "each entry of fixed", list(known))])
    return names
