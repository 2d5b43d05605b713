"""Settings, read from the environment. With nothing set, all state lives in one data folder."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

from poolplanner.common.datadir import data_dir, secret_key

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent


def _listed(variable: str) -> list[str]:
    return os.environ.get(variable, "").replace(",", " ").split()


def _number(variable: str, default: int) -> int:
    text = os.environ.get(variable, "").strip() or str(default)
    if not text.isdecimal():
        raise ImproperlyConfigured(f"{variable} must be a whole number, not {text!r}")
    return int(text)


# With one of these missing, each pod would quietly keep its own in a folder that does not last.
STATELESS = bool(_number("POOLPLANNER_STATELESS", 0))
if STATELESS:
    for _variable in ("DATABASE_URL", "REDIS_URL"):
        if not os.environ.get(_variable, "").strip():
            raise ImproperlyConfigured(f"{_variable} is empty, and POOLPLANNER_STATELESS needs it")
    if len(os.environ.get("POOLPLANNER_SECRET_KEY", "")) < 32:
        raise ImproperlyConfigured("POOLPLANNER_SECRET_KEY needs at least 32 characters")

DATA_DIR = data_dir()
SECRET_KEY = os.environ.get("POOLPLANNER_SECRET_KEY") or secret_key(DATA_DIR)
DEBUG = False

CSRF_TRUSTED_ORIGINS = [origin.rstrip("/") for origin in _listed("POOLPLANNER_TRUSTED_ORIGINS")]
_proxies = [urlsplit(origin) for origin in CSRF_TRUSTED_ORIGINS]
if not all(proxy.hostname for proxy in _proxies):
    raise ImproperlyConfigured(
        "POOLPLANNER_TRUSTED_ORIGINS takes origins, like https://example.com"
    )
_names = [*_listed("POOLPLANNER_ALLOWED_HOSTS"), *(str(proxy.hostname) for proxy in _proxies)]
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *_names]
# A service that has a name is reached from elsewhere, even if it listens on loopback.
SIGN_IN = bool(_number("POOLPLANNER_SIGN_IN", 0) or _names)
BEHIND_HTTPS = any(proxy.scheme == "https" for proxy in _proxies)
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = BEHIND_HTTPS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = BEHIND_HTTPS
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if BEHIND_HTTPS else 0
# A kubelet and Prometheus ask for these by a pod's address, over plain HTTP.
MONITORED_PATHS = ["healthz", "metrics"]
SECURE_REDIRECT_EXEMPT = [f"^{path}$" for path in MONITORED_PATHS]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        **{name: ["'none'"] for name in ("default-src", "base-uri", "frame-ancestors")},
        **{f"{kind}-src": ["'self'"] for kind in ("script", "style", "img", "connect")},
        "form-action": ["'self'"],
    }
}
UPLOADS_PER_MINUTE = _number("POOLPLANNER_UPLOADS_PER_MINUTE", 20_000)

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator", "OPTIONS": options}
    for name, options in (("MinimumLength", {"min_length": 10}), ("CommonPassword", {}))
]
LOGIN_URL = "accounts:sign-in"
SESSION_COOKIE_NAME = "poolplanner_session"
OIDC_ISSUER = os.environ.get("POOLPLANNER_OIDC_ISSUER", "")
OIDC_CLIENT_ID = os.environ.get("POOLPLANNER_OIDC_CLIENT_ID", "")
OIDC_CLIENT_SECRET = os.environ.get("POOLPLANNER_OIDC_CLIENT_SECRET", "")
OIDC_OFFLINE = bool(_number("POOLPLANNER_OIDC_OFFLINE", 1))
OIDC_TRUST_HOURS = _number("POOLPLANNER_OIDC_TRUST_HOURS", 24)
if not 1 <= OIDC_TRUST_HOURS <= 365 * 24:
    raise ImproperlyConfigured("POOLPLANNER_OIDC_TRUST_HOURS must be from 1 to 8760")
if OIDC_ISSUER and not (OIDC_CLIENT_ID and OIDC_CLIENT_SECRET):
    raise ImproperlyConfigured(
        "POOLPLANNER_OIDC_ISSUER needs POOLPLANNER_OIDC_CLIENT_ID and its _CLIENT_SECRET"
    )

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "django.forms",
    "django_htmx",
    "template_partials",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "poolplanner.accounts",
    "poolplanner.jobs",
    "poolplanner.inventory",
    "poolplanner.scenarios",
    "poolplanner.results",
    "poolplanner.pools",
    "poolplanner.planning",
    "poolplanner.audits",
]
MIDDLEWARE = [
    "csp.middleware.CSPMiddleware",
    "poolplanner.service.failures.Failures",
    "poolplanner.service.health.answer_monitors",
    "poolplanner.service.middleware.same_site_only",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "poolplanner.service.middleware.Guard",  # before the CSRF check, which reads a whole upload
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "poolplanner.accounts.once.Once",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "poolplanner.common.sentences.link_cut_lists",
]
ROOT_URLCONF = "poolplanner.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
                "poolplanner.service.middleware.page_context",
            ],
            "builtins": ["poolplanner.common.cuts", "poolplanner.common.wording"],
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
MESSAGE_STORAGE = "django.contrib.messages.storage.cookie.CookieStorage"
USE_I18N = False
TIME_ZONE = "UTC"

STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES: dict[str, Any]
if _database_url := os.environ.get("DATABASE_URL", "").strip():
    DATABASES = {"default": dj_database_url.parse(_database_url)}
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": DATA_DIR / "poolplanner.sqlite3",
            # SQLite's defaults failed 88 of 300 concurrent writes; these failed none.
            "OPTIONS": {
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA journal_size_limit=4194304",
                "transaction_mode": "IMMEDIATE",
                "timeout": 120,  # waiters are not served in order, so one may wait out many writes
            },
        }
    }

# The JSON dump of a cluster with 5,000 nodes and 150,000 pods is about 1 GB.
MAX_REQUEST_BYTES = 4 * 2**30
DATA_UPLOAD_MAX_MEMORY_SIZE = 64 * 2**20  # pasted text; files and API bodies are streamed
DATA_UPLOAD_MAX_NUMBER_FILES = 900  # each may hold a descriptor, of which 1,024 is a usual limit
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "poolplanner.inventory.documents.UnnamedFileHandler",
]

WORKERS = _number("POOLPLANNER_WORKERS", 2)  # for long work; each other queue has one
READY_BYTES = _number("POOLPLANNER_READY_MB", 1536) * 2**20
JOB_BYTES = _number("POOLPLANNER_JOB_MB", 4096) * 2**20
JOB_SECONDS = _number("POOLPLANNER_JOB_SECONDS", 900)

CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
REDIS_URL = os.environ.get("REDIS_URL", "").strip()
if REDIS_URL:
    CELERY_BROKER_URL = REDIS_URL
    CELERY_WORKER_PREFETCH_MULTIPLIER = 1
    # A request must not wait for a broker that is down: its job is saved, and is sent later.
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "socket_connect_timeout": 2,
        "socket_timeout": 5,
        "max_retries": 0,
    }
else:
    CELERY_BROKER_URL = "filesystem://localhost"
    CELERY_BROKER_TRANSPORT = "poolplanner.service.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"folder": str(DATA_DIR / "queue"), "polling_interval": 0.05}
    # With any prefetch limit, a polling transport idles for up to 2 s between jobs.
    CELERY_WORKER_PREFETCH_MULTIPLIER = 0
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# A worker that is given no queue serves them all.
CELERY_TASK_QUEUES = {name: {"routing_key": name} for name in ("short", "live", "long")}
CELERY_TASK_DEFAULT_QUEUE = "long"
CELERY_IMPORTS = ["poolplanner.service.watch"]
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],  # the Guard has done both
    "DEFAULT_PERMISSION_CLASSES": [],
    "UNAUTHENTICATED_USER": None,
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "poolplanner.common.negotiation.Negotiation",
    "DEFAULT_SCHEMA_CLASS": "poolplanner.common.api_schema.AutoSchema",
    "DEFAULT_PARSER_CLASSES": ["poolplanner.scenarios.api.parsers.JSONParser"],
    "DEFAULT_PAGINATION_CLASS": "poolplanner.common.pages.Pagination",
    "EXCEPTION_HANDLER": "poolplanner.common.api_errors.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Pool Planner",
    "DESCRIPTION": "Save scenarios of Kubernetes node pools, run them and read their reports.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "APPEND_COMPONENTS": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    "SECURITY": [{"token": []}] if SIGN_IN else [],
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}
