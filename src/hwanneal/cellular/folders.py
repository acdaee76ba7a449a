"""The image files of a folder."""

from pathlib import Path

from hwanneal.cellular.pictures import SUFFIXES


def images_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """Its images by name, and whatever else it shows."""
    shown = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    others = [path for path in shown if path.suffix.lower() not in SUFFIXES or not path.is_file()]
    if len(others) == len(shown):
        raise ValueError(f"{folder} holds no file that ends in {', '.join(SUFFIXES)}")
    return sorted(set(shown) - set(others)), others


def paired(inputs: Path, targets: Path) -> list[tuple[Path, Path]]:
    """Two files, or the files of two folders that share a name, whatever their endings and letter case."""
    if not (inputs.is_dir() and targets.is_dir()):
        return [(inputs, targets)]
    sides = []
    for folder in (inputs, targets):
        sides.append({path.stem.lower(): path for path in images_in(folder)[0]})
        if len(sides[-1]) < len(images_in(folder)[0]):
            raise ValueError(f"{folder} holds two images of one name, so it is not clear which is meant")
    for name in sorted(sides[0].keys() ^ sides[1].keys()):
        raise ValueError(f"{sides[0].get(name) or sides[1][name]} has no partner of that name in the other folder")
    return [(path, sides[1][name]) for name, path in sides[0].items()]
