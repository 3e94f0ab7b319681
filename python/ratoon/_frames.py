"""Hands the columns of a pandas frame to the library, which does all the encoding."""

import sys
from typing import Any

import numpy as np

Column = tuple[str, str, Any, list[str]]


def is_frame(data: Any) -> bool:
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)


def has_names(frame: Any) -> bool:
    return any(isinstance(name, str) for name in frame.columns)


def column_of(name: str, series: Any) -> Column:
    import pandas as pd

    if series.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    if series.dtype.kind in "iufm":
        numbers = series.dt.total_seconds() if series.dtype.kind == "m" else series
        return name, "numbers", np.ascontiguousarray(numbers.to_numpy(float, na_value=np.nan)), []
    if series.dtype.kind == "M":
        days = (series.dt.tz_localize(None) - pd.Timestamp(0)) / pd.Timedelta(days=1)
        return name, "dates", np.ascontiguousarray(days, float), []
    codes, values = pd.factorize(series)
    texts = [str(value).strip() for value in values]
    if (codes < 0).any():
        codes, texts = codes + 1, ["", *texts]
    return name, "categories" if series.dtype == "category" else "texts", codes, texts


def columns_of(frame: Any) -> list[Column]:
    if 0 in frame.shape:
        raise ValueError(f"the frame is empty: its shape is {frame.shape}")
    return [column_of(str(name) * has_names(frame), series) for name, series in frame.items()]
