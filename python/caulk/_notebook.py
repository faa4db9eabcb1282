"""The cell magic `%%caulk`, which shows what its cell has left behind."""

import linecache
from html import escape
from typing import Any

from . import _checker
from ._findings import Finding, Report, Site

NOTHING = "caulk: this cell left nothing behind."
CELL = '<td style="text-align: {}; vertical-align: top">{}</td>'


def size_text(size: float) -> str:
    for unit in ("bytes", "KiB", "MiB"):
        if size < 1024:
            return f"{size:.4g} {unit}"
        size /= 1024
    return f"{size:.4g} GiB"


def site_html(shell: Any, site: Site) -> str:
    if not site.file or not site.line:
        return escape(site.function or "unknown")
    cell = shell.compile.format_code_name(site.file)
    place = f"{cell[1] if cell else site.file}, line {site.line}"
    return f"{escape(place)}<br><code>{escape(linecache.getline(site.file, site.line).strip())}</code>"


def row_html(shell: Any, finding: Finding) -> str:
    keepers = [
        f"<code>{escape(path)}</code> {escape(shape or '')}"
        for path, shape in zip(finding.referrers, finding.shapes, strict=True)
    ]
    numbers = f"{finding.count:,}", size_text(finding.bytes) if finding.bytes else ""
    texts = escape(finding.type), site_html(shell, finding.site), "<br>".join(keepers)
    cells = [CELL.format("right", text) for text in numbers] + [CELL.format("left", text) for text in texts]
    return f"<tr>{''.join(cells)}</tr>"


def report_html(shell: Any, report: Report) -> str:
    if not report.findings:
        return f"<p>{NOTHING}</p>"
    heads = "".join(
        f'<th style="text-align: left">{head}</th>'
        for head in ("Count", "Size", "Type", "Made at", "Kept by")
    )
    rows = "".join(row_html(shell, finding) for finding in report.findings)
    unseen = "".join(f"<p><small>Not seen: {escape(sentence)}</small></p>" for sentence in report.blind_spots)
    return f"<p><b>caulk: this cell left behind</b></p><table><tr>{heads}</tr>{rows}</table>{unseen}"


def cell_magic(shell: Any, line: str, cell: str) -> None:
    from IPython.core.error import UsageError
    from IPython.display import display

    if line.strip():
        raise UsageError(f"%%caulk takes no arguments, but was given '{line.strip()}'")
    checker = _checker.find()
    if not checker:
        raise UsageError(
            "this kernel does not run under caulk; 'python -m caulk.kernel' installs one that does"
        )
    mark = checker.mark()
    # The comment keeps the numbers of the lines, but another cell magic has to come first.
    shell.run_cell(cell if cell.lstrip().startswith("%%") else f"# %%caulk\n{cell}")
    report = mark.gains()
    display(
        {"text/html": report_html(shell, report), "text/plain": report.text if report.findings else NOTHING},
        raw=True,
    )
