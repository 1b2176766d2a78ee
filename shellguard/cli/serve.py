import click

from shellguard.errors import ShellguardError

_SHORTEST_PASSWORD = 10


@click.command("serve")
@click.option("--host", help="The address to listen on. Any but loopback needs a password or token.")
@click.option("--port", type=click.IntRange(0, 65535), help="The port; 0 takes a free one.")
@click.option("--set-password", is_flag=True, help="Choose the page's password, and exit.")
@click.option("--pair", is_flag=True, help="Show a one-time code that adds a Telegram account.")
def command(host: str | None, port: int | None, set_password: bool, pair: bool) -> None:
    """Answer asks from another device: a page for a phone, and Telegram if a bot token is set."""
    from shellguard import config, places
    from shellguard.approvals import origin, queue
    from shellguard.config import secrets

    origin.require_person()
    try:
        from waitress.server import create_server

        from shellguard.remote import logins, page, telegram
    except ModuleNotFoundError as error:
        raise ShellguardError(f"serve needs {error.name}: run ./install.sh --with-serve in the checkout") from None
    if set_password:
        password = click.prompt("New password", hide_input=True, confirmation_prompt=True)
        if len(password) < _SHORTEST_PASSWORD:
            raise ShellguardError(f"a password needs at least {_SHORTEST_PASSWORD} characters")
        logins.set_password(password)
        return click.echo("Saved. It holds from the next start of `shellguard serve`, and ends all earlier logins.")
    settings, people = config.load(places.profile()).serve, logins.Logins()
    host, port = host or settings.host, settings.port if port is None else port
    if people.generated and not page.is_loopback(host):
        raise ShellguardError(f"to listen on {host}, first set a password: shellguard serve --set-password")
    token = secrets.get("TELEGRAM_BOT_TOKEN")
    if pair and not token:
        raise ShellguardError(f"pairing needs TELEGRAM_BOT_TOKEN in {places.secrets_file()}")
    bot = telegram.Bot(token, click.echo) if token else None
    address = "127.0.0.1" if host == "localhost" else host
    try:
        app = page.create_app(people, host, settings.allowed_hosts)
        server = create_server(app, host=address, port=port, ident="shellguard", max_request_body_size=1 << 16)
    except (OSError, ValueError) as error:
        raise ShellguardError(f"cannot listen on {host}, port {port}: {error}") from None
    link = f"http://{f'[{host}]' if ':' in host else host}:{getattr(server, 'effective_port', port)}/"
    with queue.serving():
        click.echo(f"Open {link}" + (f"#token={people.generated}" if people.generated else ""))
        if not page.is_loopback(host):
            click.echo("This is plain HTTP: use it over a VPN or behind TLS.")
        if bot:
            bot.start(pair)
        server.run()
    return None
