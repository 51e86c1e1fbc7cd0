"""Settings. Everything that an operator may change comes from the environment."""

import gc
import os
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from stacks.hot.limits import ITEM, Limits
from stacks.site import environment, single_sign_on
from stacks.site.keys import load_keys

# Records live as long as their operation or page, so Python's default of collecting every 700 objects is wasted.
gc.set_threshold(50_000, 20, 20)

ANNEAL_HOME = environment.home()
ANNEAL_URL = environment.origin("ANNEAL_URL")
ANNEAL_SANDBOX_URL = environment.origin("ANNEAL_SANDBOX_URL")
ANNEAL_THREADS = environment.number("ANNEAL_THREADS", 16)
ANNEAL_OPEN_TYPES = environment.words("ANNEAL_OPEN_TYPES")
ANNEAL_PROJECT_CALLS = environment.number("ANNEAL_PROJECT_CALLS", 100)
ANNEAL_SERVICE_CALLS = environment.number("ANNEAL_SERVICE_CALLS", 150)
ANNEAL_WEB_THREADS = environment.number("ANNEAL_WEB_THREADS", 8)
ANNEAL_REDIS_URL = environment.redis_url("ANNEAL_REDIS_URL")
ANNEAL_LEASE_SECONDS = 15.0
ANNEAL_SLICE_SECONDS = 30.0
ANNEAL_RETRY_SECONDS = (1.0, 2.0, 4.0, 8.0, 15.0)  # the pauses before a call that got no answer is made again
ANNEAL_LIMITS = environment.limits()  # fields of `hot.Limits`
# By default there is room for the largest source, once JSON has escaped it.
ANNEAL_MAX_BODY_SIZE = environment.number("ANNEAL_MAX_BODY_SIZE", 2 * Limits(**ANNEAL_LIMITS).total_size)
ANNEAL_MAX_BODY_ITEMS = environment.number("ANNEAL_MAX_BODY_ITEMS", Limits(**ANNEAL_LIMITS).total_size // ITEM)
ANNEAL_MAX_SIGNAL_SIZE = environment.number("ANNEAL_MAX_SIGNAL_SIZE", 2**20)
ANNEAL_KEEP_EVENTS_DAYS = environment.number("ANNEAL_KEEP_EVENTS_DAYS", 90.0, least=0)
ANNEAL_KEEP_DELETED_DAYS = environment.number("ANNEAL_KEEP_DELETED_DAYS", 30.0, least=0)
ANNEAL_KEEP_DRAFTS_DAYS = environment.number("ANNEAL_KEEP_DRAFTS_DAYS", 30.0, least=0)
ANNEAL_ALLOWED_URL_HOSTS = environment.words("ANNEAL_ALLOWED_URL_HOSTS")
ANNEAL_METRICS_TOKEN = os.environ.get("ANNEAL_METRICS_TOKEN", "")

ANNEAL_KEYSTONE_URL = environment.origin("ANNEAL_KEYSTONE_URL", path=True)
ANNEAL_KEYSTONE_REGION = os.environ.get("ANNEAL_KEYSTONE_REGION") or "RegionOne"
ANNEAL_KEYSTONE_INTERFACE = environment.choice("ANNEAL_KEYSTONE_INTERFACE", "PUBLIC", "INTERNAL", "ADMIN").lower()
ANNEAL_KEYSTONE_CA_BUNDLE = environment.file("ANNEAL_KEYSTONE_CA_BUNDLE")
ANNEAL_KEYSTONE_DOMAIN = os.environ.get("ANNEAL_KEYSTONE_DOMAIN") or "Default"
ANNEAL_KEYSTONE_ADMIN_PROJECT = os.environ.get("ANNEAL_KEYSTONE_ADMIN_PROJECT") or "admin"
ANNEAL_KEYSTONE_CACHE_SECONDS = environment.number("ANNEAL_KEYSTONE_CACHE_SECONDS", 30, least=0)
ANNEAL_KEYSTONE_TRUSTEE, ANNEAL_KEYSTONE_TRUSTEE_PASSWORD = environment.both(
    "ANNEAL_KEYSTONE_TRUSTEE", "ANNEAL_KEYSTONE_TRUSTEE_PASSWORD"
)
ANNEAL_KEYSTONE_WEBSSO = single_sign_on.websso()
ANNEAL_KEYSTONE_WEBSSO_URL = environment.origin("ANNEAL_KEYSTONE_WEBSSO_URL", path=True)
ANNEAL_OIDC = single_sign_on.oidc()

_KEYS = load_keys(ANNEAL_HOME)
SECRET_KEY = _KEYS.signing
ANNEAL_DATA_KEYS = _KEYS.data  # hex; the first encrypts, any decrypts
ANNEAL_SANDBOX_KEY = _KEYS.sandbox
ANNEAL_GUEST_KEY = _KEYS.guest  # signs the URLs that servers hold, so it outlives a rotation of the others

_PACKAGE = Path(__file__).resolve().parent.parent
ASSETS = _PACKAGE / "_assets" if (_PACKAGE / "_assets").is_dir() else _PACKAGE.parent

_PUBLIC = urlsplit(ANNEAL_URL)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *environment.words("ANNEAL_ALLOWED_HOSTS")]
if ANNEAL_URL:
    ALLOWED_HOSTS.append(_PUBLIC.netloc.removesuffix(f":{_PUBLIC.port}"))
    CSRF_TRUSTED_ORIGINS = [ANNEAL_URL]

# With an https address, a proxy in front ends TLS and says so in X-Forwarded-Proto.
_HTTPS = _PUBLIC.scheme == "https"
ANNEAL_PROXY = os.environ.get("ANNEAL_PROXY") or ("127.0.0.1" if _HTTPS else "")
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _HTTPS
SECURE_REDIRECT_EXEMPT = ["^(healthz|readyz|metrics)$"]
SECURE_SSL_HOST = _PUBLIC.netloc
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _HTTPS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _HTTPS else 0

DATA_UPLOAD_MAX_MEMORY_SIZE = ANNEAL_MAX_BODY_SIZE
DATA_UPLOAD_MAX_NUMBER_FILES = Limits(**ANNEAL_LIMITS).files
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5 * DATA_UPLOAD_MAX_NUMBER_FILES  # the editor sends three for each file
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
    "stacks.web.policy.content_security",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "stacks.api.versions.negotiate",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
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
            ],
            "builtins": ["stacks.web.tags"],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

DATABASES = {"default": environment.database(os.environ.get("DATABASE_URL", ""), ANNEAL_HOME)}

_EMAIL_SECURITY = environment.choice("ANNEAL_EMAIL_SECURITY", "NONE", "STARTTLS", "TLS")
EMAIL_USE_TLS, EMAIL_USE_SSL = _EMAIL_SECURITY == "STARTTLS", _EMAIL_SECURITY == "TLS"
EMAIL_HOST = os.environ.get("ANNEAL_EMAIL_HOST") or "localhost"
EMAIL_PORT = environment.number("ANNEAL_EMAIL_PORT", {"NONE": 25, "STARTTLS": 587, "TLS": 465}[_EMAIL_SECURITY])
EMAIL_HOST_USER = os.environ.get("ANNEAL_EMAIL_USER", "")
EMAIL_HOST_PASSWORD = os.environ.get("ANNEAL_EMAIL_PASSWORD", "")
EMAIL_TIMEOUT = environment.number("ANNEAL_EMAIL_TIMEOUT", 10)
DEFAULT_FROM_EMAIL = os.environ.get("ANNEAL_EMAIL_FROM") or f"anneal@{_PUBLIC.hostname or 'localhost'}"

Q_CLUSTER: dict[str, Any] = {
    "name": "anneal",
    "orm": "default",
    "broker_class": f"stacks.worker.brokers.{'redis.RedisBroker' if ANNEAL_REDIS_URL else 'database.DatabaseBroker'}",
    "redis": ANNEAL_REDIS_URL,
    "workers": environment.number("ANNEAL_WORKERS", 3),
    "timeout": 300,
    "retry": 600,  # unused, but it must exceed the timeout
    "save_limit": -1,
    "recycle": 100_000,
    "max_rss": 250_000 * (1024 if sys.platform == "darwin" else 1),  # a worker that grew past 250 MB is renewed
    "catch_up": False,
    "daemonize_workers": False,
}

_LOG_LEVEL = environment.choice("ANNEAL_LOG_LEVEL", "INFO", "DEBUG", "WARNING", "ERROR")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"()": "stacks.site.logs.Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    # Libraries stay at WARNING whatever is asked for: below it they log the bodies of requests.
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "stacks": {"level": _LOG_LEVEL},
        "resources": {"level": _LOG_LEVEL},
        "django": {"handlers": [], "level": "ERROR"},
        "urllib3.connectionpool": {"level": "ERROR"},  # it warns of every socket that it does not keep
        "waitress.queue": {"level": "ERROR"},  # it warns of every request that has to wait for a thread
    },
}
