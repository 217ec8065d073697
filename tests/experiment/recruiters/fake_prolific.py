"""A local server that behaves as Prolific's API is documented to."""

import re
import threading
import time
from contextlib import contextmanager

from flask import Flask, abort, request
from werkzeug.serving import make_server

TOKEN = "a-token-for-tests"
REQUIRED = {
    "name",
    "description",
    "external_study_url",
    "prolific_id_option",
    "total_available_places",
    "estimated_completion_time",
    "reward",
    "project",
}


class FakeProlific:
    """`faults` are met by the next requests, one each: a status, "slow", or None for no fault."""

    def __init__(self):
        self.drafts, self.submissions, self.calls, self.faults = [], {}, [], []
        self.with_links, self.pays_screen_outs = True, True
        self.projects = {"workspace1": {"project1": "Pictures"}}
        self.groups, self.unknown_people = {}, set()
        # The status with which a study's submissions are refused, by its id.
        self.refused_studies = {}
        # Each call that pays adds (person, cents). A pay fault is a status, or "lost" for a failure after paying.
        self.batches, self.bonuses_paid, self.pay_faults = {}, [], []
        self.cost_factor, self.on_paying = 4 / 3, lambda: None
        self.app = Flask(__name__)
        self.keys = []
        self.app.before_request(self.check)
        self.app.get("/.well-known/study/jwks.json", endpoint="keys")(lambda: {"keys": self.keys})
        self.app.post("/api/v1/studies/")(self.draft)
        self.app.get("/api/v1/submissions/")(self.list)
        self.app.post("/api/v1/submissions/<id>/transition/")(self.transition)
        self.app.post("/api/v1/submissions/bonus-payments/")(self.set_up_bonuses)
        self.app.post("/api/v1/bulk-bonus-payments/<id>/pay/")(self.pay_bonuses)
        self.app.get("/api/v1/workspaces/")(self.workspaces)
        self.app.get("/api/v1/workspaces/<id>/projects/")(self.projects_in)
        self.app.post("/api/v1/participant-groups/")(self.make_group)
        self.app.get("/api/v1/participant-groups/<id>/")(self.group)
        self.app.route("/api/v1/participant-groups/<id>/participants/", methods=["GET", "POST", "DELETE"])(self.members)

    def submit(self, person, status="AWAITING REVIEW", wave=1, id=None, study=None):
        id = id or f"{person}-{wave}"
        study = study or f"simulated-{wave}"
        self.submissions[id] = {"id": id, "participant_id": person, "status": status, "study": study}

    def approved(self):
        return [id for id, submission in self.submissions.items() if submission["status"] == "APPROVED"]

    def check(self):
        self.calls.append((request.method, request.path))
        if request.endpoint != "keys" and request.headers.get("Authorization") != f"Token {TOKEN}":
            abort(401)
        fault = self.faults.pop(0) if self.faults else None
        if fault == "slow":
            time.sleep(3)
            abort(504)
        return ({"error": "a fault"}, fault, {"Retry-After": "0"}) if fault else None

    def draft(self):
        study, codes = request.json, request.json.get("completion_codes", [])
        actions = [action for code in codes for action in code["actions"]]
        if (
            not set(study) >= REQUIRED
            or not any(study["project"] in projects for projects in self.projects.values())
            or not isinstance(study["reward"], int)
            or len({code["code"] for code in codes}) < len(codes)
            or any(action["action"] == "REQUEST_RETURN" and "return_reason" not in action for action in actions)
            or not all(self.may_pay(study, each) for each in actions if each["action"] == "FIXED_SCREEN_OUT_PAYMENT")
        ):
            abort(400)
        self.drafts.append(study)
        return {**study, "id": f"draft{len(self.drafts)}", "status": "UNPUBLISHED"}, 201

    def may_pay(self, study, action):
        cents = action["fixed_screen_out_reward"]
        return self.pays_screen_outs and isinstance(cents, int) and 14 <= cents < study["reward"] and action["slots"]

    def set_up_bonuses(self):
        """The request is in dollars, and the reply in cents."""
        rows = [line.split(",") for line in request.json["csv_bonuses"].splitlines()]
        took_part = {
            row["participant_id"] for row in self.submissions.values() if row["study"] == request.json["study_id"]
        }
        if len(rows) > 200 or not all(who in took_part and re.fullmatch(r"\d+\.\d\d", amount) for who, amount in rows):
            abort(400)
        id = f"batch{len(self.batches) + 1}"
        self.batches[id] = [(who, round(float(dollars) * 100)) for who, dollars in rows]
        cents = sum(cents for _, cents in self.batches[id])
        return {"id": id, "amount": cents, "total_amount": cents * self.cost_factor}, 201

    def pay_bonuses(self, id):
        """It pays everyone again each time."""
        fault = self.pay_faults.pop(0) if self.pay_faults else None
        if fault in (None, "lost"):
            self.bonuses_paid += self.batches[id]
            self.on_paying()
        return ("a fault", 504 if fault == "lost" else fault) if fault else ('"Accepted"', 202)

    def workspaces(self):
        return self.by_offset([{"id": id, "title": id.title()} for id in self.projects])

    def projects_in(self, id):
        return self.by_offset([{"id": project, "title": title} for project, title in self.projects[id].items()])

    def by_offset(self, rows):
        """It gives at most 20 rows, whatever the limit."""
        start, limit = int(request.args.get("offset", 0)), min(int(request.args.get("limit", 20)), 20)
        return {"results": rows[start : start + limit], **({"meta": {"count": len(rows)}} if self.with_links else {})}

    def make_group(self):
        if not request.json.get("name") or request.json.get("workspace_id") not in self.projects:
            abort(400)
        id = f"group{len(self.groups) + 1}"
        self.groups[id] = {**request.json, "id": id, "is_deleted": False, "members": []}
        return self.groups[id], 201

    def group(self, id):
        return self.groups.get(id) or abort(404)

    def members(self, id):
        group = self.group(id)
        if request.method != "GET":
            members, named = set(group["members"]), set(request.json["participant_ids"])
            if named & self.unknown_people:
                return {"error": {"detail": "no such participant"}}, 400
            group["members"] = sorted(members | named if request.method == "POST" else members - named)
        return {"results": [{"participant_id": person} for person in group["members"]]}

    def list(self):
        if status := self.refused_studies.get(request.args["study"]):
            return {"error": {"detail": "no such study"}}, status, {"Retry-After": "0"}
        page, size = int(request.args.get("page", 1)), int(request.args.get("page_size", 20))
        rows = [row for row in self.submissions.values() if row["study"] == request.args["study"]]
        if page > 1 and (page - 1) * size >= len(rows):
            abort(404)
        following = f"{request.base_url}?page={page + 1}" if page * size < len(rows) else None
        links = {"_links": {"next": {"href": following, "title": "Next"}}} if self.with_links else {}
        return {"results": rows[(page - 1) * size : page * size], **links}

    def transition(self, id):
        submission = self.submissions.get(id) or abort(404)
        if request.json != {"action": "APPROVE"} or submission["status"] not in ("AWAITING REVIEW", "APPROVED"):
            abort(400)
        submission["status"] = "APPROVED"
        return submission


@contextmanager
def running():
    fake = FakeProlific()
    server = make_server("127.0.0.1", 0, fake.app, threaded=True)
    fake.url = f"http://127.0.0.1:{server.port}/api/v1"
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
    try:
        yield fake
    finally:
        server.shutdown()
