"""A minimal arm64 Debian in a folder, whose Python runs under qemu-user. It has no pip."""

import os
import shutil
import subprocess

PACKAGES = ("python3", "libstdc++6", "zlib1g")
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
# onnxruntime crashes at import unless it can read an ARM-style entry for each core.
CORE = """\
processor\t: {number}
Features\t: fp asimd evtstrm crc32 cpuid
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: 0xd03
CPU revision\t: 4

"""
# -0 makes sys.executable this script, so that Python's own child processes are emulated too.
PYTHON = """\
#!/bin/sh
exec qemu-aarch64-static -L "{root}" -cpu cortex-a53 -0 "$0" "{binary}" "$@"
"""


def debian_mirror():
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    mirrors = subprocess.check_output(query, text=True).split()
    assert mirrors, "apt knows no Debian mirror. Run apt-get update, on Debian."
    return mirrors[0]


def download(suite, state):
    """With a private apt state, so that this machine's own packages are not touched."""
    for folder in ("lists/partial", "archives/partial"):
        (state / folder).mkdir(parents=True)
    (state / "status").touch()
    (state / "sources.list").write_text(f"deb [signed-by={KEYRING}] {debian_mirror()} {suite} main")
    options = {
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State": state,
        "Dir::State::Lists": state / "lists",
        "Dir::State::Status": state / "status",
        "Dir::Cache": state,
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "APT::Install-Recommends": "false",
        "Debug::NoLocking": "true",
    }
    # No configuration but this: the system's hooks would act on the system's own cache.
    (state / "apt.conf").write_text("#clear APT::Update; #clear DPkg;\n")
    apt = ["apt-get", "-qq", "-c", state / "apt.conf"]
    apt += [f"-o{name}={value}" for name, value in options.items()]
    for words in (["update"], ["install", "--yes", "--download-only", *PACKAGES]):
        done = subprocess.run([*apt, *words], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    return sorted((state / "archives").glob("*.deb"))


def make_arm_root(suite, folder):
    root = folder / "root"
    for package in download(suite, folder / "apt"):
        subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
    shutil.rmtree(folder / "apt")
    if not (root / "lib").exists():
        (root / "lib").symlink_to("usr/lib")

    (root / "proc").mkdir()
    (root / "proc/cpuinfo").write_text(
        "".join(CORE.format(number=n) for n in range(os.cpu_count()))
    )
    python = (root / "usr/bin/python3").resolve()
    binary = python.rename(python.with_name("python-arm64"))
    python.write_text(PYTHON.format(root=root, binary=binary))
    python.chmod(0o755)
    return root
