"""A SOAP 1.1 service on loopback, whose WSDL document is at /wsdl. It prints its port.

`Double` returns twice its parameter `n`, or a fault if that is negative. `Echo` returns each `item` of its list, with the
header `token` added. `Stall` prints `stalled` and never responds.
"""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.etree import ElementTree

NAMESPACE = "urn:test"
ENVELOPE = '<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>{}</s:Body></s:Envelope>'
FAULT = "<s:Fault><faultcode>s:Client</faultcode><faultstring>{}</faultstring></s:Fault>"
SCHEMA = (
    f'<schema xmlns="http://www.w3.org/2001/XMLSchema" targetNamespace="{NAMESPACE}" elementFormDefault="qualified"/>'
)
OPERATION = """<operation name="{0}"><soap:operation soapAction="action:{0}"/>
<input><soap:header message="t:Headers" part="token"/><soap:body use="literal"/></input></operation>"""
WSDL = """<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"
  xmlns:soap12="http://schemas.xmlsoap.org/wsdl/soap12/" xmlns:t="{namespace}" targetNamespace="{namespace}">
<types><schema xmlns="http://www.w3.org/2001/XMLSchema"><import namespace="{namespace}" schemaLocation="schema"/></schema></types>
<binding name="Binding">{operations}</binding>
<service name="Service">
<port name="Soap12" binding="t:Other"><soap12:address location="{url}/soap12"/></port>
<port name="Soap" binding="t:Binding"><soap:address location="{url}/soap"/></port>
</service></definitions>"""


def build_response(envelope: ElementTree.Element, action: str) -> tuple[int, str]:
    [operation] = envelope.findall("{*}Body/*")
    name = operation.tag.removeprefix(f"{{{NAMESPACE}}}")
    if action != f'"action:{name}"':
        return 500, FAULT.format("unknown action")
    if name == "Stall":
        print("stalled", flush=True)
        threading.Event().wait()
    if name == "Double":
        number = int(operation.findtext(f"{{{NAMESPACE}}}n", ""))
        if number < 0:
            return 500, FAULT.format("n is negative")
        return 200, f'<DoubleResponse xmlns="{NAMESPACE}"><DoubleResult>{number * 2}</DoubleResult></DoubleResponse>'
    items = operation.findall(f"{{{NAMESPACE}}}list/{{{NAMESPACE}}}item")
    for item in items:
        item.extend(envelope.findall("{*}Header/*"))
    return 200, f"<EchoResponse>{''.join(ElementTree.tostring(item, 'unicode') for item in items)}</EchoResponse>"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def write_response(self, status: int, text: str) -> None:
        body = text.encode()
        head = f"HTTP/1.1 {status} Status\r\nContent-Type: text/xml; charset=utf-8\r\nContent-Length: {len(body)}"
        self.wfile.write(f"{head}\r\n\r\n".encode() + body)

    def do_GET(self) -> None:
        operations = "".join(OPERATION.format(name) for name in ("Double", "Echo", "Stall"))
        wsdl = WSDL.format(namespace=NAMESPACE, operations=operations, url=f"http://127.0.0.1:{server.server_port}")
        document = {"/wsdl": wsdl, "/schema": SCHEMA}.get(self.path, "")
        self.write_response(200 if document else 404, document)

    def do_POST(self) -> None:
        envelope = ElementTree.fromstring(self.rfile.read(int(self.headers["Content-Length"])))
        status, body = build_response(envelope, self.headers["SOAPAction"])
        self.write_response(status if self.path == "/soap" else 404, ENVELOPE.format(body))


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
