//! A TCP relay on loopback, which a test uses to cut or stall the connections to its server.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum RelayMode {
    #[default]
    Forward,
    /// Closes every connection, including new ones.
    Cut,
    /// Keeps the connections open, and forwards nothing.
    Stall,
}

/// Its threads end with the process.
#[derive(Default)]
pub struct Relay {
    mode: Mutex<RelayMode>,
    mode_changed: Condvar,
    sockets: Mutex<Vec<TcpStream>>,
}

impl Relay {
    pub fn start(listener: TcpListener, server_port: u16) -> Arc<Self> {
        let relay = Arc::new(Self::default());
        let shared_relay = relay.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                if *shared_relay.mode.lock().unwrap() == RelayMode::Cut {
                    continue;
                }
                let server = TcpStream::connect(("127.0.0.1", server_port)).unwrap();
                for (source, sink) in [(&client, &server), (&server, &client)] {
                    sink.set_nodelay(true).unwrap();
                    shared_relay.sockets.lock().unwrap().push(source.try_clone().unwrap());
                    let (relay, source, sink) =
                        (shared_relay.clone(), source.try_clone().unwrap(), sink.try_clone().unwrap());
                    thread::spawn(move || relay.forward_bytes(source, sink));
                }
            }
        });
        relay
    }

    pub fn set_mode(&self, mode: RelayMode) {
        *self.mode.lock().unwrap() = mode;
        if mode == RelayMode::Cut {
            self.sockets.lock().unwrap().drain(..).for_each(|socket| _ = socket.shutdown(Shutdown::Both));
        }
        self.mode_changed.notify_all();
    }

    fn forward_bytes(&self, mut source: TcpStream, mut sink: TcpStream) {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(byte_count @ 1..) = source.read(&mut buffer) {
            drop(self.mode_changed.wait_while(self.mode.lock().unwrap(), |mode| *mode == RelayMode::Stall));
            if sink.write_all(&buffer[..byte_count]).is_err() {
                break;
            }
        }
        _ = sink.shutdown(Shutdown::Both);
    }
}
