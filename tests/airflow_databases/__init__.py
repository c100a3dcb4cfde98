"""Metadata databases that real Airflows made, reduced to SQL. make.py makes them again."""

import base64
from pathlib import Path

FOLDER = Path(__file__).parent
FERNET_KEY = base64.urlsafe_b64encode(b"only for these test fixtures....").decode()
