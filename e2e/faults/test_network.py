"""Regressions in the HTTP client, the SMTP client and the Carte API."""

import base64
import contextlib
import http.client
import zlib

from harness import (
    LOOPBACK,
    FaultTestCase,
    HttpRequest,
    build_grid,
    build_http_client,
    build_http_response,
    build_id_grid,
    build_step,
    build_text_output,
    find_free_port,
    is_listening,
    wait_until,
)


class HttpClientTest(FaultTestCase):
    def test_cookie_is_sent_after_redirect(self):
        """A cookie set by a 302 response is sent to its Location (Kettle: Apache HttpClient's default cookie store)."""

        def handle_request(request: HttpRequest) -> bytes:
            if request.path == "/":
                return build_http_response(b"", "Set-Cookie: token=7; Path=/", "Location: /data", status="302 Found")
            return build_http_response(request.headers.get("cookie", "no cookie").encode())

        result = self.run_steps(build_id_grid([1]), build_http_client(self.start_http_mock(handle_request)))
        self.assert_rows(result, [[1, "token=7", 200]])

    def test_deflate_response_is_decoded(self):
        """A deflate body is decoded when the step sets Accept-Encoding (Kettle: Apache's ResponseContentEncoding)."""
        url = self.start_http_mock(
            lambda _: build_http_response(zlib.compress(b"content"), "Content-Encoding: deflate")
        )
        result = self.run_steps(
            build_grid("encodings:String", [["gzip, deflate"]]),
            build_http_client(url, lookup={"header": {"name": "encodings", "parameter": "Accept-Encoding"}}),
        )
        self.assert_rows(result, [["gzip, deflate", "content", 200]])

    def test_get_is_retried_on_closed_keep_alive_connection(self):
        """A GET is retried when a reused connection closes with no response (RFC 9112 section 9.3.1; Apache HttpClient)."""
        url = self.start_http_mock(lambda request: build_http_response(b"content") if request.index == 0 else None)
        result = self.run_steps(build_id_grid(range(3)), build_http_client(url))
        self.assert_rows(result, [[row_id, "content", 200] for row_id in range(3)])

    def test_folded_response_header_is_accepted(self):
        """A response with a folded header line is read (RFC 9112 section 5.2; Apache HttpClient)."""
        url = self.start_http_mock(lambda _: build_http_response(b"content", "X-Note: first\r\n second"))
        self.assert_rows(self.run_steps(build_id_grid([1]), build_http_client(url)), [[1, "content", 200]])


class SmtpClientTest(FaultTestCase):
    def check_mail_is_delivered(self, **mock_settings) -> None:
        port, messages = self.start_smtp_mock(**mock_settings)
        self.assert_succeeded(
            self.run_file(
                self.write_job(
                    build_step(
                        "MAIL",
                        server=LOOPBACK,
                        port=port,
                        destination="to@example.invalid",
                        replyto="from@example.invalid",
                        subject="report",
                        comment="content",
                        only_comment=True,
                    )
                )
            )
        )
        self.assertEqual(len(messages), 1)

    def test_gbk_greeting_is_accepted(self):
        """Mail is sent although the greeting is not UTF-8 (RFC 5321 section 4.2: only the code counts; JavaMail)."""
        self.check_mail_is_delivered(greeting="欢迎使用邮件系统".encode("gbk"))

    def test_falls_back_to_helo(self):
        """Mail is sent with HELO when the server rejects EHLO (RFC 5321 section 3.2; JavaMail)."""
        self.check_mail_is_delivered(supports_ehlo=False)


class CarteTest(FaultTestCase):
    def request_execute_trans(self, method: str, body: str | None = None, content_type: str = "") -> tuple[int, str]:
        """Starts Carte, requests executeTrans for case.ktr, and returns the response's status and body."""
        port = find_free_port()
        self.environment["SAMOVAR_CARTE_PASSWORD"] = "test-password"
        self.start_samovar("carte", self.directory, "--port", port, "--data-dir", self.directory / ".data")
        wait_until(lambda: is_listening(port), f"Carte listens on port {port}")
        headers = {"Authorization": "Basic " + base64.b64encode(b"cluster:test-password").decode()}
        if content_type:
            headers["Content-Type"] = content_type
        with contextlib.closing(http.client.HTTPConnection(LOOPBACK, port, timeout=30)) as connection:
            connection.request(method, "/kettle/executeTrans/?rep=files&trans=case.ktr", body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def test_execute_trans_returns_servlet_output(self):
        """The response holds the rows of "Pass output to servlet" (Kettle: ExecuteTransServlet), or refuses the setting."""
        self.write_transformation(build_grid("note:String", [["first row"]]), build_text_output(servlet_output=True))
        status, body = self.request_execute_trans("GET")
        self.assertRegex(body, "first row" if status == 200 else "(?i)servlet|standard output")

    def test_execute_trans_accepts_json_post(self):
        """A POST with a JSON body runs the transformation that its query names (Kettle: BaseHttpServlet.doPost)."""
        self.write_transformation(build_grid("note:String", [["first row"]]), build_text_output())
        status, body = self.request_execute_trans("POST", "{}", "application/json")
        self.assertEqual(status, 200, body)
        self.assertEqual((self.directory / "out.txt").read_text(), "first row\n")
