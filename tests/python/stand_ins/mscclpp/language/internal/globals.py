from typing import Any

_current_program: Any = None
