"""Does the same things to the project's files and to a real copy of them, and says where the two part."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

OPERATIONS = {
    "write": lambda a, b: a.write_text(b.name),
    "append": lambda a, b: a.open("a").write(b.name),
    "read": lambda a, b: a.read_text(),
    "mkdir": lambda a, b: a.mkdir(),
    "remove": lambda a, b: a.unlink(),
    "rmdir": lambda a, b: a.rmdir(),
    "rmtree": lambda a, b: shutil.rmtree(a),
    "replace": lambda a, b: os.replace(a, b),
    "copy": lambda a, b: shutil.copy2(a, b) and None,
    "list": lambda a, b: sorted(os.listdir(a)),
    "symlink": lambda a, b: a.symlink_to(os.path.relpath(b, a.parent)),
    "child": lambda a, b: subprocess.run(["sh", "-c", f"cat {a}; echo x >> {b}"], capture_output=True).stdout,
}


def outcome(folder, name, *paths):
    try:
        result = OPERATIONS[name](*(folder / each for each in paths))
    except OSError:
        result = "an error"
    walked = [Path(top, each) for top, folders, files in os.walk(folder) for each in folders + files]
    kept = (each for each in walked if "__pycache__" not in each.parts)
    return result, {str(each.relative_to(folder)): each.is_file() and each.read_bytes() for each in kept}


def compare(given):
    with tempfile.TemporaryDirectory() as scratch:
        twin = shutil.copytree(".", Path(scratch, "twin"), symlinks=True)
        for number, step in enumerate(given["steps"]):
            if (ours := outcome(Path.cwd(), *step)) != (real := outcome(twin, *step)):
                return f"{given['steps'][: number + 1]}: {ours[0]}, not {real[0]}; {ours[1].items() ^ real[1].items()}"
    return "same"
