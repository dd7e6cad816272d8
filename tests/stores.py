"""Object stores for tests: TensorFlow's in-memory one, and an S3 server on loopback."""

import json
import os
import tempfile
import uuid
from pathlib import Path

import fsspec
import pytest

from preprocessing.files.addresses import read_bytes
from preprocessing.files.transfer import upload


@pytest.fixture(scope="session")
def s3_server():
    """Points this process and its children at moto, and keeps the user's own AWS settings from them."""
    moto = pytest.importorskip("moto.server")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        server = moto.ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
        server.start()
        settings = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": "127.0.0.1",
        }
        for name, value in settings.items():
            patch.setenv(name, value)
        yield
        server.stop()


@pytest.fixture
def s3_bucket(s3_server):
    name = uuid.uuid4().hex
    fsspec.filesystem("s3").call_s3("create_bucket", Bucket=name)
    return f"s3://{name}"


@pytest.fixture(params=["ram", "s3"])
def bucket(request):
    """An empty bucket of each kind. ram:// takes the same path through the code as gs://."""
    return request.getfixturevalue("s3_bucket") if request.param == "s3" else f"ram://{uuid.uuid4().hex}"


def forbid_writing(s3_bucket):
    name = s3_bucket.removeprefix("s3://")
    rule = {"Principal": "*", "Resource": f"arn:aws:s3:::{name}/*"}
    rules = [
        rule | {"Effect": "Deny", "Action": "s3:PutObject"},
        rule | {"Effect": "Allow", "Action": "s3:GetObject"},
    ]
    policy = json.dumps({"Version": "2012-10-17", "Statement": rules})
    fsspec.filesystem("s3").call_s3("put_bucket_policy", Bucket=name, Policy=policy)


def put(address, text):
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_text(text)
        upload(Path(file.name), address)


def get(address):
    return read_bytes(address).decode()
