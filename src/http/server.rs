//! Accepts connections. Each has its own thread, so that a slow client blocks no other client.

use std::collections::HashMap;
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::request::{Request, RequestReader};
use super::response::Response;
use crate::error::{Code, Error, Result};

/// Well under the 256 open files that macOS allows a process.
const MAX_CONNECTIONS: usize = 128;
const WRITE_TIMEOUT: Duration = Duration::from_secs(10);

/// Stops listening and closes its connections on drop.
pub struct Server {
    address: SocketAddr,
    listener: Option<TcpListener>,
    clients: Arc<Clients>,
}

/// `None` once the server has stopped.
struct Clients(Mutex<Option<HashMap<usize, Client>>>);

struct Client {
    stream: Arc<TcpStream>,
    /// `None` while a request is being handled.
    idle_since: Option<Instant>,
}

/// A connection's entry in `Clients`, which is removed on drop.
struct ConnectionSlot(Arc<Clients>, usize);

impl Server {
    /// A `port` of 0 selects any free port.
    pub fn bind_port(port: u16) -> Result<Server> {
        let bind_result =
            TcpListener::bind(("127.0.0.1", port)).and_then(|listener| Ok((listener.local_addr()?, listener)));
        let (address, listener) = bind_result.map_err(|error| {
            let message = format!("cannot listen on 127.0.0.1:{port}: {error}");
            Error::new(Code::CannotListen, message, "Specify another port; 0 selects any free port.")
        })?;
        Ok(Server { address, listener: Some(listener), clients: Arc::new(Clients(Mutex::new(Some(HashMap::new())))) })
    }

    pub fn port(&self) -> u16 {
        self.address.port()
    }

    pub fn origin(&self) -> String {
        format!("http://{}", self.address)
    }

    /// `handler` receives only requests whose Host and Origin match this server.
    pub fn start_serving(
        mut self,
        handler: impl Fn(&mut Request) -> Result<Response> + Send + Sync + 'static,
    ) -> Server {
        let (listener, clients, handler) = (self.listener.take(), Arc::clone(&self.clients), Arc::new(handler));
        std::thread::spawn(move || {
            for (id, stream) in listener.iter().flat_map(TcpListener::incoming).enumerate() {
                if clients.lock_connections().is_none() {
                    return;
                }
                let Ok(stream) = stream.map(Arc::new) else {
                    // For example, the process is out of file descriptors, so wait and retry.
                    std::thread::sleep(Duration::from_millis(20));
                    continue;
                };
                let _ = (stream.set_nodelay(true), stream.set_write_timeout(Some(WRITE_TIMEOUT)));
                let (slot, handler) = (ConnectionSlot::acquire_slot(&clients, id, &stream), Arc::clone(&handler));
                let _ = match slot {
                    Ok(slot) => {
                        std::thread::Builder::new().spawn(move || serve_connection(&slot, &stream, &*handler)).map(drop)
                    }
                    Err(error) => Response::from_error(&error).write_to(&stream, true, false).map(drop),
                };
            }
        });
        self
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        for client in self.clients.lock_connections().take().into_iter().flat_map(HashMap::into_values) {
            let _ = client.stream.shutdown(Shutdown::Both);
        }
        // Wakes the listener thread.
        let _ = TcpStream::connect_timeout(&self.address, Duration::from_secs(1));
    }
}

fn serve_connection(
    slot: &ConnectionSlot,
    stream: &Arc<TcpStream>,
    handler: &dyn Fn(&mut Request) -> Result<Response>,
) {
    let mut reader = RequestReader::new(Arc::clone(stream));
    while let Some(request) = reader.read_request() {
        slot.set_idle_since(None);
        let (response, with_body, keep_alive) = match request {
            Ok(mut request) => {
                let response = request.head.validate_host_and_origin().and_then(|()| handler(&mut request));
                (response, request.head.method != "HEAD", request.can_reuse_connection())
            }
            Err(error) => (Err(error), true, false),
        };
        let send_result =
            response.unwrap_or_else(|error| Response::from_error(&error)).write_to(stream, with_body, keep_alive);
        slot.set_idle_since(Some(Instant::now()));
        if !send_result.unwrap_or(false) {
            let _ = stream.shutdown(Shutdown::Write);
            return reader.drain_input();
        }
    }
}

impl Clients {
    fn lock_connections(&self) -> MutexGuard<'_, Option<HashMap<usize, Client>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ConnectionSlot {
    /// If all slots are in use, evicts the client that has been idle longest.
    fn acquire_slot(clients: &Arc<Clients>, id: usize, stream: &Arc<TcpStream>) -> Result<ConnectionSlot> {
        let make_busy_error =
            || Error::new(Code::Busy, format!("{MAX_CONNECTIONS} requests are being handled"), "Try again soon.");
        let mut connections = clients.lock_connections();
        let connections = connections.as_mut().ok_or_else(make_busy_error)?;
        if connections.len() >= MAX_CONNECTIONS {
            let longest_idle = connections.iter().filter_map(|(id, client)| Some((client.idle_since?, *id))).min();
            let evicted = longest_idle.and_then(|(_, id)| connections.remove(&id)).ok_or_else(make_busy_error)?;
            let _ = evicted.stream.shutdown(Shutdown::Both);
        }
        connections.insert(id, Client { stream: Arc::clone(stream), idle_since: Some(Instant::now()) });
        Ok(ConnectionSlot(Arc::clone(clients), id))
    }

    fn set_idle_since(&self, idle_since: Option<Instant>) {
        if let Some(client) = self.0.lock_connections().as_mut().and_then(|connections| connections.get_mut(&self.1)) {
            client.idle_since = idle_since;
        }
    }
}

impl Drop for ConnectionSlot {
    fn drop(&mut self) {
        self.0.lock_connections().as_mut().map(|connections| connections.remove(&self.1));
    }
}
