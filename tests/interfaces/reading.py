"""What a page shows."""


def text_of(app):
    kinds = (app.markdown, app.caption, app.info, app.error, app.warning, app.code)
    joined = " ".join(element.value for kind in kinds for element in kind)
    return joined.replace("\u2060", "").replace("\u00a0", " ").replace("\\", "")
