# Sourced by the other scripts. Sets $root and $bin, and defines `prepare`.
root=$(CDPATH= cd -- "$(dirname -- "$0")/.." && pwd)
bin=$root/.venv/bin

# prepare EXTRA: make .venv if it is missing, and install the project with that extra unless this
# version of pyproject.toml is installed already. `test` includes every other extra.
prepare() {
    if [ ! -x "$bin/python" ]; then
        python=${PYTHON:-python3}
        if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
            echo "hmmdigits needs Python 3.11 or later. Name one, as in PYTHON=python3.12 $0" >&2
            exit 1
        fi
        "$python" -m venv "$root/.venv" || { rm -f "$bin/python"; exit 1; }
    fi
    stamp=$root/.venv/installed
    if ! cmp -s "$root/pyproject.toml" "$stamp-$1" && ! cmp -s "$root/pyproject.toml" "$stamp-test"
    then
        echo "Installing hmmdigits[$1] in $root/.venv" >&2
        (cd "$root" && "$bin/python" -m pip install -q --disable-pip-version-check -e ".[$1]") >&2
        cp "$root/pyproject.toml" "$stamp-$1"
    fi
    # Where PYTHONDONTWRITEBYTECODE is set, every command would otherwise compile its imports.
    "$bin/python" -m compileall -q "$root/hmmdigits" >&2
}
