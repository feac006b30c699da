"""Sphinx's settings for `make docs`. The pages are the repository's Markdown, where it lies."""

import sys
import types
from pathlib import Path

from docutils import nodes
from sphinx import addnodes

ROOT = Path(__file__).parents[2]

project = html_title = "viewbridge"
extensions = [
    "breathe",
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx_external_toc",
    "sphinxarg.ext",
]
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/**.md"]
exclude_patterns = [".*", "build"]
external_toc_path = "docs/site/navigation.yml"
myst_heading_anchors = 3
myst_ref_domains = ["std"]
default_role = "code"
smartquotes = False  # it would turn --tool into a dash

html_theme = "furo"
html_static_path = ["style.css"]
html_css_files = ["style.css"]
html_copy_source = html_show_copyright = False
toc_object_entries_show_parents = "hide"
python_maximum_signature_line_length = 90

autodoc_mock_imports = ["h5py", "torch"]
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
python_use_unqualified_type_names = True

breathe_projects = {project: ROOT / "build/docs/xml"}
breathe_default_project = project
breathe_domain_by_extension = {"h": "c"}
breathe_show_include = False
breathe_show_define_initializer = breathe_show_enumvalue_initializer = True
c_extra_keywords = []  # a member is called `imaginary`


def load_stub_as_extension_module():
    """The stub has the bindings' signatures and docstrings, so the site needs nothing compiled."""
    stub = ROOT / "python/viewbridge/_core.pyi"
    module = sys.modules["viewbridge._core"] = types.ModuleType("viewbridge._core")
    module.__file__, module.__version__ = str(stub), ""
    exec("from __future__ import annotations\n" + stub.read_text(), vars(module))


def add_anchors(app, page):
    """Lets a link such as `python.md#takes` name what was generated, as it would a heading."""
    anchors = app.env.metadata[app.env.docname].setdefault("myst_slugs", {})
    for section in page.findall(nodes.section):
        anchors.setdefault(section[0].astext().lower(), (None, section["ids"][0], ""))
    signatures = [one for one in page.findall(addnodes.desc_signature) if one["ids"]]
    for signature in sorted(signatures, key=lambda one: len(one.get("_toc_parts", ()))):
        name = next(signature.findall(addnodes.desc_name)).astext()
        name = signature.get("_toc_name", name).rpartition("::")[2].removesuffix("()")
        anchors.setdefault(name.lower(), (None, signature["ids"][0], name))


def is_bare_field(app, kind, name, member, skip, options):
    """A named tuple's signature shows its fields already."""
    return (member.__doc__ or "").startswith("Alias for field number") or None


def setup(app):
    sys.path.insert(0, str(ROOT / "python"))
    load_stub_as_extension_module()
    app.connect("doctree-read", add_anchors)
    app.connect("autodoc-skip-member", is_bare_field)
