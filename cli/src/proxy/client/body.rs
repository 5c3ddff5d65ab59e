//! What goes back over HTTP: nothing, one message, or a stream of server-sent events.

use crate::proxy::headers::{EVENTS, JSON};
use crate::proxy::message::Message;
use http_body_util::{Either, Full};
use hyper::body::{Body, Bytes, Frame};
use hyper::header::{CACHE_CONTROL, CONTENT_TYPE, HeaderValue};
use hyper::{Response, StatusCode};
use std::task::{Context, Poll};
use std::{convert::Infallible, pin::Pin, time::Duration};
use tokio::sync::{OwnedMutexGuard, mpsc::Receiver};
use tokio::time::{Interval, MissedTickBehavior, interval};

/// How long a connection may be silent.
pub const HEARTBEAT: Duration = Duration::from_secs(15);

pub type Reply = Response<Either<Full<Bytes>, Stream>>;

pub struct Stream {
    first: Option<Message>,
    rest: OwnedMutexGuard<Receiver<Message>>,
    heartbeat: Interval,
}

pub fn empty(status: StatusCode) -> Reply {
    let mut reply = Response::new(Either::Left(Full::default()));
    *reply.status_mut() = status;
    reply
}

pub fn single(status: StatusCode, message: &Message) -> Reply {
    let mut reply = empty(status).map(|_| Either::Left(message.line().into()));
    reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
    reply
}

pub fn stream(first: Option<Message>, rest: OwnedMutexGuard<Receiver<Message>>) -> Reply {
    let mut heartbeat = interval(HEARTBEAT);
    heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut reply = Response::new(Either::Right(Stream { first, rest, heartbeat }));
    let headers = reply.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static(EVENTS));
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
    reply
}

impl Body for Stream {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let next = match self.first.take() {
            None => self.rest.poll_recv(context),
            first => Poll::Ready(first),
        };
        let event = match next {
            Poll::Ready(message) => {
                Poll::Ready(message.map(|it| [b"data: ", &it.line()[..], b"\n"].concat()))
            }
            Poll::Pending => self.heartbeat.poll_tick(context).map(|_| Some(b":\n\n".into())),
        };
        event.map(|event| event.map(|event| Ok(Frame::data(event.into()))))
    }
}
