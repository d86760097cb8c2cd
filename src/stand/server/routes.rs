//! What each request is answered with. A request only ever picks among links and files that are known already.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Cursor, Read};
use std::sync::Mutex;

use hyper::header::{self, HeaderName, HeaderValue};
use hyper::{Method, Response, StatusCode};

use super::page::Pages;
use crate::config::KioskSettings;
use crate::export::{PAGE_LIBRARY, PAGE_LIBRARY_LICENCE};
use crate::stand::links::{Download, Link, Links};
use crate::stand::terminal::log;
use crate::stand::texts::Texts;
use crate::threads::locked;

const HTML: &str = "text/html; charset=utf-8";
const JAVASCRIPT: &str = "text/javascript; charset=utf-8";
const SCRIPT: &str = include_str!("../../../web/share.js");
/// The browser is told to ask no other host for anything, to tell no one the link, and to keep no copy.
const HEADERS: [(HeaderName, &str); 5] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; img-src 'self' blob: data:; \
         connect-src 'self' blob:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "no-store"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (HeaderName::from_static("x-robots-tag"), "noindex"),
];

pub type Content = Box<dyn Read + Send>;

pub struct Site {
    links: Links,
    by_token: Mutex<HashMap<String, Link>>,
    pages: Pages,
}

impl Site {
    pub fn new(links: Links, texts: Texts, settings: &KioskSettings) -> Self {
        let site = Self { links, by_token: Mutex::default(), pages: Pages::new(texts, settings) };
        site.read_links();
        site
    }

    pub fn read_links(&self) {
        let by_token = self.links.all().into_iter().map(|link| (link.token.clone(), link)).collect();
        *locked(&self.by_token) = by_token;
    }

    /// All that is not found gets one and the same answer, so that it tells nothing of why.
    pub fn answer(&self, method: &Method, path: &str) -> Response<Content> {
        self.found(method, path).unwrap_or_else(|| page(StatusCode::NOT_FOUND, self.pages.not_found()))
    }

    fn found(&self, method: &Method, path: &str) -> Option<Response<Content>> {
        let segments: Vec<&str> = path.strip_prefix('/')?.split('/').collect();
        let (token, rest) = segments.split_first()?;
        let link = locked(&self.by_token).get(*token).cloned().filter(Link::is_open)?;
        let is_reading = method == Method::GET || method == Method::HEAD;
        match rest {
            ["delete"] if method == Method::POST => Some(self.delete(&link)),
            _ if !is_reading => None,
            [] => Some(page(StatusCode::OK, self.pages.of_link(&link))),
            ["share.js"] => Some(text(JAVASCRIPT, SCRIPT.into())),
            ["three.js"] => {
                Some(text(JAVASCRIPT, format!("/* three.js\n\n{PAGE_LIBRARY_LICENCE}*/\n{PAGE_LIBRARY}")))
            }
            [name] => {
                let download = Download::ALL.into_iter().find(|download| download.name() == *name)?;
                let file = File::open(link.path_of(download)).ok()?;
                Some(response(download.media_type(), file.metadata().ok()?.len(), Box::new(file)))
            }
            _ => None,
        }
    }

    fn delete(&self, link: &Link) -> Response<Content> {
        match self.links.delete(link) {
            Ok(()) => page(StatusCode::OK, self.pages.deleted()),
            Err(error) => {
                log(&error.to_string());
                page(StatusCode::INTERNAL_SERVER_ERROR, self.pages.not_deleted())
            }
        }
    }
}

fn page(status: StatusCode, html: String) -> Response<Content> {
    let mut response = text(HTML, html);
    *response.status_mut() = status;
    response
}

fn text(media_type: &'static str, text: String) -> Response<Content> {
    response(media_type, text.len() as u64, Box::new(Cursor::new(text)))
}

fn response(media_type: &'static str, length: u64, content: Content) -> Response<Content> {
    let mut response = Response::new(content);
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
    headers.insert(header::CONTENT_LENGTH, length.into());
    for (name, value) in HEADERS {
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}
