"""Settings. Everything that an operator may change comes from the environment."""

import os
from pathlib import Path

import dj_database_url

from stacks.site.keys import load_keys

ANNEAL_HOME = Path(os.environ.get("ANNEAL_HOME") or Path.home() / ".anneal")
ANNEAL_URL = os.environ.get("ANNEAL_URL", "").rstrip("/")
ANNEAL_SANDBOX_URL = os.environ.get("ANNEAL_SANDBOX_URL", "")
ANNEAL_THREADS = int(os.environ.get("ANNEAL_THREADS", "16"))
ANNEAL_LEASE_SECONDS = 15.0
ANNEAL_SLICE_SECONDS = 30.0
ANNEAL_RETRY_SECONDS = (1.0, 2.0, 4.0, 8.0, 15.0)  # the pauses before a call that got no answer is made again
ANNEAL_LIMITS: dict[str, int] = {}  # fields of `hot.Limits`

_KEYS = load_keys(ANNEAL_HOME)
SECRET_KEY = _KEYS["signing"]
ANNEAL_DATA_KEYS = _KEYS["data"]  # hex; the first encrypts, any decrypts
ANNEAL_SANDBOX_KEY = _KEYS["sandbox"]

_PACKAGE = Path(__file__).resolve().parent.parent
ASSETS = _PACKAGE / "_assets" if (_PACKAGE / "_assets").is_dir() else _PACKAGE.parent

ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
ROOT_URLCONF = "stacks.site.urls"
USE_TZ = True
USE_I18N = False
TIME_ZONE = "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_htmx",
    "django_q",
    "rest_framework",
    "stacks",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]

DATABASES = {"default": dj_database_url.config(default=f"sqlite:///{ANNEAL_HOME / 'anneal.db'}", conn_max_age=600)}
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
    }

Q_CLUSTER = {"name": "anneal", "orm": "default", "timeout": 120, "retry": 600, "save_limit": -1, "ack_failures": True}
