"""Read a report's page, and alter the runs that it is made from."""

import base64
from html.parser import HTMLParser
from pathlib import Path

from playfield.formats.models import load_model, save_model


class Page(HTMLParser):
    def __init__(self, path="report.html"):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(Path(path).read_text("utf-8"))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def embedded(self, kind):
        return [base64.b64decode(each["src"].partition(",")[2]) for tag, each in self.tags if tag == kind]


def change_origin(run, **changes):
    for path in run.glob("*/*.safetensors"):
        model = load_model(path)
        save_model(path, model._replace(origin=model.origin._replace(**changes)))
