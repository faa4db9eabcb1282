"""--metrics, read by Prometheus's own tools."""

import contextlib
import re
import socket
import urllib.request

from harness import CAULK, ROOT, background, compile_program, eventually, execute, line_of, run


def scrape(port):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with contextlib.suppress(OSError), opener.open(f"http://127.0.0.1:{port}/metrics") as answer:
        return answer.read().decode()
    return ""


def assert_well_formed(file):
    done = execute("promtool", "check", "metrics", input=file.read_text())
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_exporter_serves_the_figures_of_two_running_programs(server, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    exporter = (
        "prometheus-node-exporter",
        f"--web.listen-address=127.0.0.1:{port}",
        "--collector.disable-defaults",
        "--collector.textfile",
        f"--collector.textfile.directory={tmp_path}",
    )
    site = f'api="opencl",name="faulty",site="leak server.c:{line_of("server.c", "leak")}",type="cl_mem"'
    with (
        background(*exporter),
        background(CAULK, "run", "--metrics", tmp_path / "faulty.prom", server, "leak") as faulty,
        background(CAULK, "run", "--metrics", tmp_path / "fixed.prom", server, "leak", "fixed") as fixed,
    ):
        print(2000, file=fixed.stdin, flush=True)
        for handles in (200, 400):
            print(2000, file=faulty.stdin, flush=True)
            eventually(lambda handles=handles: f"caulk_site_handles{{{site}}} {handles}\n" in scrape(port))
        page = eventually(lambda: 'caulk_held_handles{name="fixed"} 90' in (text := scrape(port)) and text)
        assert re.findall(r"^caulk_site_growing\{(.*)\} 1$", page, re.MULTILINE) == [site]
        assert "node_textfile_scrape_error 0" in page
        assert_well_formed(tmp_path / "faulty.prom")
        faulty.stdin.close()
        fixed.stdin.close()
        assert (faulty.wait(), fixed.wait()) == (23, 0)
        assert 'caulk_running_processes{name="faulty"} 0' in scrape(port)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["faulty.prom", "fixed.prom"]


def test_series_are_bounded_and_odd_names_stay_text(tmp_path):
    lines = "".join(f"clCreateBuffer(context, 0, {size}, NULL, NULL);\n" for size in range(1, 101))
    name = r"a\"b\\c\n\377.c"
    (tmp_path / "many.c").write_text(
        f'#include "pocl.h"\n#line 1 "{name}"\nint main(void) {{ pocl_open();\n{lines} pocl_close(); }}'
    )
    run(
        compile_program(tmp_path / "many", tmp_path / "many.c", "-lOpenCL"),
        flags=("--metrics", tmp_path / "m.prom"),
    )
    assert_well_formed(tmp_path / "m.prom")
    counts = re.findall(r"^caulk_site_handles\{.*\} (\d+)$", (tmp_path / "m.prom").read_text(), re.MULTILINE)
    assert counts == ["1"] * 20 + ["80"]


def test_the_manuals_alert_fires(tmp_path):
    [rules] = re.findall(r"```yaml\n(groups:.*?)```", (ROOT / "docs/servers.md").read_text(), re.DOTALL)
    (tmp_path / "rules.yml").write_text(rules)
    (tmp_path / "test.yml").write_text("""
rule_files: [rules.yml]
tests:
- interval: 1m
  input_series:
  - {series: 'caulk_site_growing{site="leak"}', values: 1+0x90}
  - {series: 'caulk_site_growing{site="warm-up"}', values: 1+0x5 0+0x85}
  promql_expr_test:
  - expr: count by (site) (ALERTS{alertname="HandleLeak", alertstate="firing"})
    eval_time: 60m
    exp_samples: [{labels: '{site="leak"}', value: 1}]
""")
    done = execute("promtool", "test", "rules", "test.yml", cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
