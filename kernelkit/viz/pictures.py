"""Put a picture on a page: inline in a notebook, and as a file in the book."""

import base64
import hashlib
import html
import io
import os
from pathlib import Path
from typing import Any

from PIL.Image import Image

# `kernelkit book` sets this to the folder that will be served as /_pictures.
BOOK_PICTURES = "KERNELKIT_BOOK_PICTURES"
PIXELS_PER_INCH = 100  # on the page; pictures are drawn finer than this


def building_book() -> bool:
    return BOOK_PICTURES in os.environ


def encode(picture: Image, file_format: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, file_format, **options)
    return buffer.getvalue()


def image_source(picture: Image) -> str:
    """What an <img> needs as its `src` to show `picture`."""
    data = encode(picture, "webp", quality=88, method=2)
    if not building_book():
        return "data:image/webp;base64," + base64.b64encode(data).decode()
    name = hashlib.sha256(data).hexdigest()[:16] + ".webp"
    Path(os.environ[BOOK_PICTURES], name).write_bytes(data)
    return f"../_pictures/{name}"


def image_tag(picture: Image, alt: str, dpi: float) -> str:
    width, height = (round(side * PIXELS_PER_INCH / dpi) for side in picture.size)
    return (
        f'<img src="{image_source(picture)}" alt="{html.escape(alt)}" loading="lazy" '
        f'width="{width}" height="{height}" style="max-width:100%;height:auto">'
    )
