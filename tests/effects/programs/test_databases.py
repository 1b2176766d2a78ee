"""By verdict only: no client is started."""

import pytest

import shellguard
from shellguard.effects import sql
from shellguard.effects.model import Action, FileChange
from tests.support.verdicts import effects_of, wrong
from tests.support.world import put


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("drop table if exists app.users", "drops the table app.users"),
        ("SELECT ';'; DROP DATABASE shop", "drops the database shop"),
        ("/*!40000 DROP DATABASE IF EXISTS `shop`*/;", "drops the database `shop`"),
        ("DO $$ BEGIN DROP TABLE t; END $$", "drops the table t"),
        ("USE shop\nGO\nDROP TABLE t", "drops the table t"),
        ("CREATE TABLE IF NOT EXISTS t (a int); DROP TABLE t", "drops the table t"),
        ("CREATE OR REPLACE TABLE t AS SELECT 1", "replaces the table t, with its data"),
        ("ALTER TABLE t DROP a", "drops part of the table t, with its data"),
        ("TRUNCATE ONLY t", "empties the table t"),
        ("EXPLAIN ANALYZE DELETE FROM t", "deletes every row of t"),
        ("WITH x AS (SELECT 1 WHERE a) DELETE FROM t", "deletes every row of t"),
        ("DELETE FROM t WHERE id = 1 OR true", "deletes every row of t"),
        ("BEGIN; UPDATE t SET note = 'where'; COMMIT", "changes every row of t"),
        ("CREATE TEMP TABLE t (a int); DELETE FROM t; DROP TABLE t", None),
        ("CREATE TABLE t (a int REFERENCES b ON DELETE CASCADE ON UPDATE SET NULL)", None),
        ("CREATE FUNCTION f() RETURNS void AS $$ SELECT 1; DELETE FROM t; $$ LANGUAGE sql", None),
        ("INSERT INTO t VALUES (1) ON CONFLICT (a) DO UPDATE SET a = 2", None),
        ("WITH x AS (SELECT 1) INSERT INTO t SELECT * FROM x ON DUPLICATE KEY UPDATE a = 1", None),
        ("SELECT 'it''s; DROP TABLE t' /* ; DROP TABLE t */", None),
        ("DELETE FROM t WHERE 1 = 1 AND id IN (SELECT id FROM old)", None),
        ("SELECT (truncate(a, 1)) FROM t", None),
    ],
)
def test_statements(text, expected):
    assert [detail for _, detail in sql.dangers(text)] == ([expected] if expected else [])


def test_every_route_to_a_client(project):
    put(project / "wipe.sql").write_bytes(b"\xef\xbb\xbfDROP TABLE users;\r\n")
    put(project / "safe.sql", "-- DROP TABLE users;\nSELECT 1;\n")
    put(project / "loop.sql", "\\i loop.sql\n")
    put(project / "huge.sql", "DELETE FROM t WHERE a = 1;\n" * 50_000)
    put(project / "wipe.js", "db.users.drop()")
    assert not wrong(r"""
        database.drop psql -tAc 'drop table t'
        database.drop psql --command='drop table t' postgres://db.example.com/shop
        database.drop psql -f wipe.sql
        database.drop psql < wipe.sql
        database.drop cat safe.sql wipe.sql | mysql -p shop
        database.drop mysql -p -e 'source wipe.sql'
        database.drop psql <<< 'drop table t'
        database.drop psql -f <(echo 'drop table t')
        database.drop psql -c "$(cat wipe.sql)"
        database.drop psql <<'E'⏎\c shop⏎DROP TABLE t;⏎E
        database.drop docker exec -i db psql < wipe.sql
        database.drop kubectl exec db-0 -- psql -c 'drop table t'
        database.drop ssh db.example.com "mysql -e 'drop table t'"
        database.drop npx prisma db execute --file wipe.sql
        database.unreadable psql -f huge.sql
        database.unreadable psql -f loop.sql
        database.mongo_drop mongosh shop wipe.js
        allow psql -f safe.sql
        allow psql -l
        allow pg_dump shop | psql copy
        allow ./tables | while read t; do psql -c "select * from $t"; done
        allow pg_dump shop > /tmp/shop.sql
        allow mysql -u drop table
    """)


def test_a_local_database_is_a_file(project):
    put(project / "app.db")
    assert not wrong("""
        database.drop sqlite3 app.db 'drop table t'
        database.delete_all sqlite3 -header -cmd '.mode csv' file:app.db 'delete from t'
        database.drop duckdb app.db -c 'drop table t'
        allow sqlite3 app.db 'delete from t where a = 1'
        allow sqlite3 -readonly app.db 'drop table t'
        allow sqlite3 other.db 'drop table t'
        allow duckdb -c 'drop table t'
    """)
    (change,) = effects_of("sqlite3 app.db 'insert into t values (1)'", FileChange)
    assert (change.action, change.path) == (Action.EDIT, str(project / "app.db"))
    assert effects_of("sqlite3 app.db 'select 1' .tables", FileChange) == []


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("npx supabase db reset", "only the new migration"),
        ("php artisan migrate:fresh --env=testing", "dump the database"),
        ("npx prisma db push --force-reset", "only the new migration"),
    ],
)
def test_a_reset_asks_and_says_that_undo_cannot_cover_it(project, line, advice):
    (finding,) = shellguard.check(line).as_json()["findings"]
    assert (finding["decision"], finding["undoable"]) == ("ask", False)
    assert advice in finding["safer"]
