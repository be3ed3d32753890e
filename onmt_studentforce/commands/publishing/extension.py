"""Packs a spell checker as an extension of LibreOffice."""

import io
import locale
import re
import zipfile
from datetime import UTC, datetime
from xml.sax.saxutils import escape

_MANIFEST = """\
<manifest:manifest xmlns:manifest="http://openoffice.org/2001/manifest">
  <manifest:file-entry manifest:full-path="dictionaries.xcu"
    manifest:media-type="application/vnd.sun.star.configuration-data"/>
</manifest:manifest>
"""
_DESCRIPTION = """\
<description xmlns="http://openoffice.org/extensions/description/2006">
  <identifier value="onmt-studentforce.spelling.{tag}"/>
  <version value="{version}"/>
  <display-name><name lang="en">{title}</name></display-name>
  <platform value="all"/>
</description>
"""
_DICTIONARIES = """\
<oor:component-data xmlns:oor="http://openoffice.org/2001/registry"
    xmlns:xs="http://www.w3.org/2001/XMLSchema"
    oor:name="Linguistic" oor:package="org.openoffice.Office">
  <node oor:name="ServiceManager"><node oor:name="Dictionaries">
    <node oor:name="studentforce-{tag}" oor:op="fuse">
      <prop oor:name="Locations" oor:type="oor:string-list">
        <value>%origin%/{language}.aff %origin%/{language}.dic</value>
      </prop>
      <prop oor:name="Format" oor:type="xs:string"><value>DICT_SPELL</value></prop>
      <prop oor:name="Locales" oor:type="oor:string-list"><value>{locales}</value></prop>
    </node>
  </node></node>
</oor:component-data>
"""
_NOT_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


def extension(affixes: str, entries: str, language: str, title: str) -> bytes:
    """The content of an `.oxt` file. Its version is the time, so that a later one replaces it."""
    values = {
        "language": language,
        "tag": (tag := language.replace("_", "-")),
        "locales": " ".join([tag, *_with_regions(tag)]),
        "title": escape(_NOT_XML.sub(" ", title)),
        "version": f"{datetime.now(UTC):%Y.%m.%d.%H%M}",
    }
    parts = {
        "META-INF/manifest.xml": _MANIFEST,
        "description.xml": _DESCRIPTION,
        "dictionaries.xcu": _DICTIONARIES,
    }
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(
                name, '<?xml version="1.0" encoding="UTF-8"?>\n' + text.format(**values)
            )
        archive.writestr(f"{language}.aff", affixes)
        archive.writestr(f"{language}.dic", entries)
    return content.getvalue()


def _with_regions(tag: str) -> list[str]:
    """LibreOffice marks a text as `fi-FI`, and would not check it with a dictionary for `fi`."""
    known = " ".join([*locale.windows_locale.values(), *locale.locale_alias.values()])
    return sorted({f"{tag}-{region}" for region in re.findall(rf"\b{tag}_([A-Z]{{2}})\b", known)})
