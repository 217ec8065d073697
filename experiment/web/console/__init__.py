"""The experimenter's console: routes and forms only. Every blueprint under it is behind the sign-in."""

from flask import Blueprint, Flask

from experiment.web.console import bonuses, coding, data, door, overview, pages, people, recruiting, signing_in


def init_app(app: Flask) -> None:
    console = Blueprint("console", __name__, url_prefix="/console")
    app.extensions["door"] = signing_in.PasswordDoor(app)
    door.guard(console)
    pages.set_up(app, console)
    for module in (signing_in, overview, people, recruiting, bonuses, coding, data):
        console.register_blueprint(module.blueprint)
    app.register_blueprint(console)
