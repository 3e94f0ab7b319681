"""Hands the columns of a pandas frame to the library, which does all the encoding."""

import sys
from typing import Any

import numpy as np

Column = tuple[str, str, Any, list[str]]

FEW_ROWS, FEW_COLUMNS = 2000, 8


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
    names = [str(name) for name in frame.columns] if has_names(frame) else [""] * frame.shape[1]
    plain = [place for place, kind in enumerate(frame.dtypes) if kind.kind in "iuf"]
    if len(frame) > FEW_ROWS or len(plain) < FEW_COLUMNS:
        plain = []
    # pandas takes longer to hand out each column of a few rows than to copy them all at once.
    block = frame.iloc[:, plain].to_numpy(float, na_value=np.nan).T.copy() if plain else []
    numbers = dict(zip(plain, block, strict=True))
    return [
        (name, "numbers", numbers[place], [])
        if place in numbers
        else column_of(name, frame.iloc[:, place])
        for place, name in enumerate(names)
    ]
