"""Runs airflow-pentaho-plugin's own operators, unmodified, against the binary that SAMOVAR_BIN names."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

HOME = tempfile.TemporaryDirectory()
os.environ |= {"AIRFLOW_HOME": HOME.name, "KETTLE_HOME": HOME.name, "AIRFLOW__LOGGING__LOGGING_LEVEL": "CRITICAL"}
os.environ["SAMOVAR_DATA_DIR"] = str(Path(HOME.name) / "data")

import requests
from airflow.exceptions import AirflowException
from airflow_pentaho.operators.carte import CarteJobOperator, CarteTransOperator
from airflow_pentaho.operators.kettle import KitchenOperator, PanOperator

BINARY = Path(os.environ["SAMOVAR_BIN"]).resolve()
CREDENTIALS = ("cluster", "a password for this test")
PARAMETERS = "<parameters><parameter><name>NAME</name></parameter></parameters>"
# Writes to the file named by the parameter NAME, so a test can verify that the parameter was passed.
TRANSFORMATION = f"""<transformation><info><name>inner name</name>{PARAMETERS}</info>
<order><hop><from>rows</from><to>wait</to></hop><hop><from>wait</from><to>write</to></hop></order>
<step><name>rows</name><type>RowGenerator</type><limit>2</limit>
  <fields><field><name>a</name><type>String</type><nullif>x</nullif></field></fields></step>
<step><name>wait</name><type>Delay</type><timeout>${{WAIT}}</timeout></step>
<step><name>write</name><type>TextFileOutput</type><format>UNIX</format><create_parent_folder>N</create_parent_folder>
  <file><name>${{NAME}}</name></file></step>
</transformation>"""
JOB = f"""<job><name>load</name>{PARAMETERS}<entries>
<entry><name>Start</name><type>SPECIAL</type><start>Y</start></entry>
<entry><name>write</name><type>TRANS</type><transname>write</transname><directory>/etl</directory></entry>
</entries><hops><hop><from>Start</from><to>write</to><unconditional>Y</unconditional></hop></hops></job>"""


class PluginTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        home = Path(HOME.name)
        cls.addClassCleanup(HOME.cleanup)
        cls.etl_directory = home / "repository" / "etl"
        cls.etl_directory.mkdir(parents=True)
        (cls.etl_directory / "write.ktr").write_text(TRANSFORMATION)
        (cls.etl_directory / "load.kjb").write_text(JOB)
        (home / "outside.ktr").write_text(TRANSFORMATION)
        (home / ".kettle").mkdir()
        (home / ".kettle/repositories.xml").write_text(
            "<repositories><repository><id>KettleFileRepository</id><name>main</name>"
            f"<base_directory>{cls.etl_directory.parent}</base_directory></repository></repositories>"
        )
        for link in ("pan.sh", "kitchen.sh"):
            (home / link).symlink_to(BINARY)

        command = [BINARY, "carte", cls.etl_directory.parent, "--port", "0", "--data-dir", home / "data"]
        environment = os.environ | {"SAMOVAR_CARTE_PASSWORD": CREDENTIALS[1]}
        carte_process = cls.enterClassContext(
            subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
        )
        cls.addClassCleanup(carte_process.terminate)
        url_matches = (re.search(r"(http://127.0.0.1:(\d+))/#token=(\w+)", line) for line in carte_process.stdout)
        cls.base_url, port, cls.token = next(filter(None, url_matches)).groups()
        extra = {
            "rep": "main",
            "pentaho_home": str(home),
            "carte_username": CREDENTIALS[0],
            "carte_password": CREDENTIALS[1],
        }
        os.environ["AIRFLOW_CONN_PDI_DEFAULT"] = json.dumps({"host": "127.0.0.1", "port": int(port), "extra": extra})

    def check_operator(self, operator, **settings):
        name = operator.__name__
        operator(task_id="good", params={"NAME": name}, **settings).execute({})
        self.assertEqual((self.etl_directory / name).read_text(), "x\nx\n")
        with self.assertRaises(AirflowException):
            operator(task_id="bad", params={"NAME": "no/such/folder"}, **settings).execute({})

    def request_carte(self, endpoint, auth=CREDENTIALS, headers=None, **query_parameters):
        return requests.get(
            f"{self.base_url}/kettle/{endpoint}/", params=query_parameters, auth=auth, headers=headers, timeout=30
        )

    def test_pan(self):
        self.check_operator(PanOperator, file=str(self.etl_directory / "write.ktr"))

    def test_kitchen(self):
        self.check_operator(KitchenOperator, directory="/etl", job="load")

    def test_carte_job(self):
        self.check_operator(CarteJobOperator, job="/etl/load")

    def test_carte_transformation_appears_in_run_history(self):
        self.check_operator(CarteTransOperator, trans="/etl/write.ktr")
        request_body = {"path": "etl/write.ktr"}
        headers = {"Authorization": f"Bearer {self.token}"}
        history = requests.post(f"{self.base_url}/api/runs/history", json=request_body, headers=headers, timeout=30)
        self.assertEqual(len(history.json()), 2)

    def test_carte_stops_a_job(self):
        run_id = re.search(
            r"<id>(\d+)</id>", self.request_carte("executeJob", job="/etl/load", NAME="slow", WAIT="600").text
        )[1]
        self.assertIn("<status_desc>Running<", self.request_carte("jobStatus", id=run_id).text)
        self.request_carte("stopJob", id=run_id).raise_for_status()
        statuses = (self.request_carte("jobStatus", id=run_id).text for _ in range(2000))
        self.assertIn("<status_desc>Stopped<", next(text for text in statuses if "<status_desc>Running<" not in text))

    def test_carte_rejects_unauthorized_requests(self):
        for endpoint in ("executeJob", "executeTrans", "jobStatus", "transStatus", "stopJob", "stopTrans", "status"):
            for auth in (None, ("cluster", "cluster")):
                self.assertEqual(self.request_carte(endpoint, auth=auth).status_code, 401)
            self.assertEqual(self.request_carte(endpoint, headers={"Sec-Fetch-Site": "cross-site"}).status_code, 403)
        for path in ("../outside.ktr", f"{HOME.name}/outside.ktr"):
            self.assertIn(self.request_carte("executeTrans", trans=path, NAME="escaped").status_code, (403, 404))
        result_without_password = subprocess.run(
            [BINARY, "carte", self.etl_directory], capture_output=True, text=True, check=False
        )
        self.assertIn("no default password", result_without_password.stderr)


if __name__ == "__main__":
    unittest.main()
