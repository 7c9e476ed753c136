"""Charts as files, from their Vega-Lite specs."""

import vl_convert

SIZE = {"width": 680}


def as_svg(spec: dict) -> str:
    return vl_convert.vegalite_to_svg(spec | SIZE, allowed_base_urls=[])


def as_png(spec: dict) -> bytes:
    return vl_convert.vegalite_to_png(spec | SIZE, scale=3, allowed_base_urls=[])
