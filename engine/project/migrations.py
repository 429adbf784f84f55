"""What format 1 saved, in today's form. These work on plain JSON, so they need none of the old types."""

from typing import Any

Json = dict[str, Any]


def specimen_from_1(old: Json) -> Json:
    """Its one array and the fields that described it become named assets."""
    old = dict(old)

    def taken(*names: str) -> Json:
        return {name: old.pop(name) for name in names if name in old}

    main = {"key": old.pop("data")} | taken("shape", "spacing", "flat", "centre")
    if "levels" in old:
        assets = {"pixels": main | {"form": "raster"} | taken("bits", "levels")}
    else:
        assets = {"points": main | {"form": "points"} | taken("missing", "scale")}
    photo, name, curves = (old.pop(field, "") for field in ("photo", "photo_name", "extras"))
    if photo or name:
        assets["photo"] = {"form": "attachment", "key": photo, "file_name": name}
    if curves:
        assets["curves"] = {"form": "attachment", "key": curves}
    # Format 1 let any kind carry these, and none but their own kind ever read them.
    taken("bits", "missing", "scale")
    return old | {"assets": assets}


def content_from_1(old: Any) -> Any:
    """A project's heading, a model, or a result with the fingerprint of its inputs."""
    if isinstance(old, list):
        return list(map(content_from_1, old))
    if isinstance(old, dict) and "trays" in old:
        return old | {"trays": [tray | {"picture": specimen_from_1(tray["picture"])} for tray in old["trays"]]}
    if isinstance(old, dict) and "calibration" in old:
        return _model_from_1(dict(old))
    return old


def _model_from_1(old: Json) -> Json:
    """Its one method becomes its one member."""
    member = {"method": old.pop("method"), "settings": old["settings"], "arrays": old.pop("arrays")}
    calibration = {"scores": old["calibration"]["margins"], "labels": old["calibration"]["labels"]}
    return old | {"members": [member], "calibration": calibration}
