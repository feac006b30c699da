"""A second Kokkos in one process, whether the build's is static or shared."""

import re
import sys
from pathlib import Path

from project import MODULES, run


def copy_with_own_kokkos(module, package):
    """Copies an extension module into a new package, with Kokkos's libraries under new names."""
    original = next(MODULES.glob(f"{module}.*.so"))
    code = f"import {module}; print(open('/proc/self/maps').read())"
    mapped = run(sys.executable, "-c", code, cwd=MODULES).stdout
    libraries = sorted(set(map(Path, re.findall(r"/\S*/lib\w*kokkos\w*\.so\S*", mapped))))
    libraries.sort(key=lambda library: "core" not in library.name)  # which the others need

    package.mkdir()
    prefix = package.name[:3].encode()  # as long as "lib", so that nothing in a file moves
    for file in [original, *libraries]:
        renamed = re.sub(rb"lib(?=\w*kokkos\w*\.so)", prefix, file.read_bytes())
        (package / file.name).write_bytes(renamed)
    loads = [f"ctypes.CDLL({str(package / library.name)!r})" for library in libraries]
    (package / "__init__.py").write_text("\n".join(["import ctypes", *loads]))
