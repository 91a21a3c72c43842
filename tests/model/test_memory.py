"""Limits are read from every control group above the process, here in a mock of the kernel's files."""

import pytest

from pannier.model import memory

VERSIONS = {
    "0::/job/step": ("", "memory.max", "memory.current", "file", "max"),
    "5:cpu:/other\n4:memory:/job/step": (
        "memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_cache", 2**62,
    ),
}  # fmt: skip


@pytest.mark.parametrize("memberships", VERSIONS)
@pytest.mark.parametrize("limited", [".", "job", "job/step"])
def test_what_others_in_the_group_hold_is_not_free(tmp_path, monkeypatch, memberships, limited):
    controller, limit, use, cached, unlimited = VERSIONS[memberships]
    for group in (".", "job", "job/step"):
        (folder := tmp_path / controller / group).mkdir(exist_ok=True)
        (folder / limit).write_text(f"{9000 if group == limited else unlimited}\n")
        (folder / use).write_text("5000\n")
        (folder / "memory.stat").write_text(f"anon 4000\n{cached} 1000\n")
    (tmp_path / "own").write_text(memberships + "\n")
    monkeypatch.setattr(memory, "_CGROUP", tmp_path)
    monkeypatch.setattr(memory, "_MEMBERSHIPS", tmp_path / "own")
    assert memory.free_memory() == 5000
