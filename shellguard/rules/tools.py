"""Programs by family. A family can be refused outright, and `data/FAMILY.toml` holds the patterns for its programs.

This is code and not data because every command is looked up here, and most must load nothing more.
"""

from collections.abc import Iterable
from typing import NamedTuple


class Tools(NamedTuple):
    about: str
    programs: str


FAMILIES = {
    "network": Tools(
        "downloads and raw connections",
        "curl curlie wget wget2 http https xh xhs aria2c axel fetch lynx w3m links elinks nc ncat netcat socat "
        "telnet ftp lftp tftp websocat grpcurl nsupdate",
    ),
    "remote": Tools(
        "logins and copies to other machines", "ssh autossh sshpass mosh scp sftp ansible ansible-playbook"
    ),
    "forge": Tools("code hosts and their CI", "gh glab tea hub circleci jenkins-cli gitlab-runner"),
    "database": Tools(
        "SQL and NoSQL clients",
        "psql pgcli mysql mariadb mycli sqlite3 sqlite litecli duckdb sqlcmd sqlplus clickhouse clickhouse-client "
        "cockroach cqlsh snowsql snow trino usql cypher-shell dropdb dropuser pg_restore pg_resetwal pg_dropcluster "
        "mysqladmin mariadb-admin mongo mongosh mongorestore mongoimport redis-cli valkey-cli keydb-cli etcdctl "
        "influx nodetool turso pscale neon neonctl databricks pg_ctl pg_ctlcluster",
    ),
    "framework": Tools(
        "migration tools of ORMs and frameworks",
        "prisma supabase drizzle-kit sequelize sequelize-cli typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm "
        "mikro-orm knex ace manage.py django-admin django alembic flask artisan console wp drush rails rake mix "
        "diesel sqlx sea-orm-cli flyway liquibase dbmate goose migrate atlas dotnet-ef sail",
    ),
    "container": Tools(
        "Docker and its kin",
        "docker podman nerdctl finch docker-compose podman-compose colima limactl vagrant multipass lxc incus virsh",
    ),
    "kubernetes": Tools(
        "Kubernetes and Helm",
        "kubectl oc helm helmfile kubeadm kops eksctl argocd flux velero istioctl skaffold minikube kind k3d",
    ),
    "infrastructure": Tools(
        "infrastructure as code", "terraform tofu terragrunt atmos pulumi cdk cdktf sam serverless sls sst nomad consul"
    ),
    "cloud": Tools(
        "cloud providers", "aws gcloud gsutil bq az azd azcopy doctl hcloud linode-cli oci scw openstack ibmcloud"
    ),
    "hosting": Tools(
        "hosting platforms and hosted services",
        "heroku vercel netlify fly flyctl railway wrangler firebase amplify modal dokku kamal algolia meilisearch "
        "stripe square ldcli flipt unleash fastly apigeecli datadog-ci dog newrelic pd grafana-cli splunk deck",
    ),
    "storage": Tools("object stores and backups", "rclone s3cmd s5cmd mc b2 restic borg kopia duplicity tarsnap"),
    "messaging": Tools(
        "queues and streams",
        "kafka-topics kafka-consumer-groups kafka-delete-records kafka-acls kafka-storage rpk rabbitmqctl "
        "rabbitmqadmin nats pulsar-admin celery",
    ),
    "secrets": Tools(
        "secrets managers and keyrings", "vault bao op doppler infisical bw pass gopass gpg gpg2 security"
    ),
    "packages": Tools(
        "package managers and publishers",
        "npm pnpm yarn bun npx pnpx bunx pip pip3 pipx uv uvx poetry pdm hatch flit twine conda mamba micromamba "
        "cargo gem mvn mvnw gradle gradlew dotnet nuget pod lerna changeset vsce jsr apt apt-get aptitude dpkg dnf "
        "yum zypper rpm pacman yay apk brew snap flatpak nix-collect-garbage",
    ),
    "build": Tools("task runners", "make gmake just task mise"),
    "disk": Tools(
        "partitions, volumes and file systems",
        "mkfs mke2fs mkswap mkdosfs mkntfs newfs wipefs blkdiscard fdisk sfdisk cfdisk gdisk sgdisk parted "
        "cryptsetup lvm lvremove lvreduce lvresize vgremove vgreduce pvremove pvcreate mdadm dmsetup zfs zpool btrfs "
        "nvme hdparm badblocks diskutil tmutil umount swapoff",
    ),
    "system": Tools(
        "power, services, users, firewall and cron",
        "shutdown reboot halt poweroff init telinit kexec systemctl loginctl service rc-service rc-update "
        "invoke-rc.d update-rc.d launchctl supervisorctl pm2 nginx apachectl apache2ctl journalctl userdel deluser "
        "groupdel delgroup usermod passwd chpasswd iptables ip6tables iptables-legacy iptables-nft iptables-restore "
        "ip6tables-restore nft ufw firewall-cmd pfctl ip ifconfig ifdown nmcli setenforce route crontab osascript",
    ),
    "process": Tools("killing processes", "kill pkill killall killall5 fuser"),
}

FAMILY_OF = {program: name for name, tools in FAMILIES.items() for program in tools.programs.split()}

NICKNAMES = {"web": "network", "docker": "container"}

# Programs that take another's commands, and so need no patterns of their own.
SAME_AS = {
    **dict.fromkeys(("podman", "nerdctl", "finch"), ("docker",)),
    **dict.fromkeys(("docker-compose", "podman-compose"), ("docker", "compose")),
    **dict.fromkeys(("tofu", "terragrunt"), ("terraform",)),
    **dict.fromkeys(("valkey-cli", "keydb-cli"), ("redis-cli",)),
    **dict.fromkeys(("django-admin", "django"), ("manage.py",)),
    "oc": ("kubectl",),
    "flyctl": ("fly",),
    "bao": ("vault",),
    "rake": ("rails",),
    **dict.fromkeys(("ip6tables", "iptables-legacy", "iptables-nft"), ("iptables",)),
}


def disabled_families(names: Iterable[str]) -> set[str]:
    return {NICKNAMES.get(name, name) for name in map(str.lower, names)}


def name_of(program: str) -> str:
    """The name under which a program is listed: mkfs.ext4 is mkfs, and kafka-topics.sh is kafka-topics."""
    if program.startswith(("mkfs.", "newfs_")):
        return "mkfs"
    return program.removesuffix(".sh") if program.startswith("kafka-") else program.removesuffix(".exe")
