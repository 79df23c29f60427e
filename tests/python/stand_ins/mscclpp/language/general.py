from .internal import globals as state


def JSON():
    return state._current_program.to_json()
