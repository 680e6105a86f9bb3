"""Every real data set that holds numbers, and the same in other units."""

import numpy as np

import kernelkit as kk


def _split(table, target):
    y = table[target].to_numpy(float if table[target].dtype.kind == "f" else None)
    return table.drop(columns=target).select_dtypes("number").to_numpy(float), y


REGRESSION = {
    "faithful": _split(kk.datasets.load_faithful(), "waiting"),
    "mcycle": _split(kk.datasets.load_mcycle(), "accel"),
    "co2": _split(kk.datasets.load_co2(), "co2_ppm"),
    "concrete": _split(kk.datasets.load_concrete(), "compressive_strength"),
}
CLASSIFICATION = {
    "penguins": _split(kk.datasets.load_penguins(), "species"),
    "breast cancer": _split(kk.datasets.load_breast_cancer(), "label"),
    "digits": _split(kk.datasets.load_digits(), "label"),
}
TABLES = {
    "galaxies": kk.datasets.load_galaxies().to_numpy(float),
    **{name: np.column_stack(pair) for name, pair in REGRESSION.items()},
    **{name: X for name, (X, _) in CLASSIFICATION.items()},
}


def other_units(X):
    """A factor and an offset for each column, as from Celsius to Fahrenheit."""
    rng = np.random.default_rng(0)
    factor = 10 ** rng.uniform(-4, 4, X.shape[1])
    return factor, factor * rng.uniform(-50, 50, X.shape[1])
