"""The systemd unit that `--print-service` writes."""

import sys
from collections.abc import Sequence
from pathlib import Path

_UNIT = """\
[Unit]
Description=biaslab
Wants=network-online.target
After=network-online.target postgresql.service
# Keep trying for as long as the database is away.
StartLimitIntervalSec=0

[Service]
User=biaslab
StateDirectory=biaslab
StateDirectoryMode=0700
UMask=0077
Environment={data}
EnvironmentFile=-/etc/biaslab/settings
ExecStart={command}
# Gunicorn's main process lets the workers finish the answers that they have begun.
KillMode=mixed
Restart=always
RestartSec=2
LimitNOFILE=16384
# For the ports of HTTP and HTTPS.
AmbientCapabilities=CAP_NET_BIND_SERVICE
NoNewPrivileges=yes
PrivateTmp=yes
ProtectHome=read-only
ProtectSystem=strict
ReadWritePaths={folder}

[Install]
WantedBy=multi-user.target
"""


def unit(arguments: Sequence[object], folder: Path) -> str:
    """Return the text of a systemd unit that runs `biaslab` with those arguments, and may write to that folder."""
    words = [sys.executable, "-m", "experiment.cli", *arguments]
    return _UNIT.format(
        command=" ".join(_quoted(word).replace("$", "$$") for word in words),
        data=_quoted(f"BIASLAB_DATA={folder.resolve()}"),
        folder=_quoted(f"-{folder.resolve()}"),
    )


def _quoted(word: object) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%"}
    return f'"{str(word).translate(str.maketrans(escapes))}"'
