//! Reduces the client's errors to codes. Their text is never kept, since it can hold the URL or the receiver's words.

use std::{error::Error, io, iter};

use carteiro_model::{ErrorCode, ErrorDetail};
use hyper_util::client::legacy;
use rustls::{AlertDescription, CertificateError, InvalidMessage, PeerIncompatible};

use crate::{LocalFault, resolver::ResolveError};

pub(super) fn classify(error: &legacy::Error) -> Result<(ErrorCode, Option<ErrorDetail>), LocalFault> {
    let mut detail = None;
    for cause in causes(error) {
        match cause.downcast_ref() {
            Some(ResolveError::Blocked) => return Ok((ErrorCode::BlockedAddress, None)),
            Some(ResolveError::NoAnswer(detail)) => return Ok((ErrorCode::Dns, Some(*detail))),
            Some(ResolveError::Local(fault)) => return Err(*fault),
            None => {}
        }
        if let Some(error) = cause.downcast_ref() {
            return Ok((ErrorCode::Tls, of_tls(error)));
        }
        if let Some(fault) = cause.downcast_ref().and_then(LocalFault::of) {
            return Err(fault);
        }
        detail = detail.or(cause.downcast_ref().and_then(of_socket)).or(cause.downcast_ref().and_then(of_http));
    }
    Ok((if error.is_connect() { ErrorCode::Connect } else { ErrorCode::BadResponse }, detail))
}

fn of_socket(error: &io::Error) -> Option<ErrorDetail> {
    use io::ErrorKind::*;
    match error.kind() {
        ConnectionRefused => Some(ErrorDetail::ConnectionRefused),
        TimedOut => Some(ErrorDetail::ConnectionTimeout),
        HostUnreachable | NetworkUnreachable => Some(ErrorDetail::HostUnreachable),
        ConnectionReset | ConnectionAborted | BrokenPipe | UnexpectedEof => Some(ErrorDetail::ConnectionReset),
        _ => None,
    }
}

fn of_http(error: &hyper::Error) -> Option<ErrorDetail> {
    let was_closed = error.is_incomplete_message() || error.is_canceled() || error.is_closed();
    if error.is_parse() { Some(ErrorDetail::NotHttp) } else { was_closed.then_some(ErrorDetail::ConnectionReset) }
}

fn of_tls(error: &rustls::Error) -> Option<ErrorDetail> {
    use rustls::Error::{AlertReceived, InvalidCertificate};
    Some(match error {
        InvalidCertificate(CertificateError::Expired | CertificateError::ExpiredContext { .. }) => {
            ErrorDetail::CertificateExpired
        }
        InvalidCertificate(CertificateError::NotValidYet | CertificateError::NotValidYetContext { .. }) => {
            ErrorDetail::CertificateNotYetValid
        }
        InvalidCertificate(CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. })
        | AlertReceived(AlertDescription::UnrecognisedName) => ErrorDetail::CertificateWrongName,
        InvalidCertificate(_) => ErrorDetail::CertificateUntrusted,
        AlertReceived(AlertDescription::CertificateRequired) => ErrorDetail::ClientCertificateRequired,
        AlertReceived(
            AlertDescription::BadCertificate
            | AlertDescription::UnsupportedCertificate
            | AlertDescription::CertificateRevoked
            | AlertDescription::CertificateExpired
            | AlertDescription::CertificateUnknown
            | AlertDescription::UnknownCA
            | AlertDescription::AccessDenied
            | AlertDescription::DecryptError,
        ) => ErrorDetail::ClientCertificateRefused,
        AlertReceived(AlertDescription::HandshakeFailure | AlertDescription::InsufficientSecurity) => {
            ErrorDetail::NoSharedCipher
        }
        AlertReceived(AlertDescription::ProtocolVersion)
        | rustls::Error::PeerIncompatible(PeerIncompatible::ServerDoesNotSupportTls12Or13) => {
            ErrorDetail::TlsVersionUnsupported
        }
        rustls::Error::InvalidMessage(InvalidMessage::InvalidContentType) => ErrorDetail::NotTls,
        _ => return None,
    })
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    iter::successors(Some(error), |&error| match error.downcast_ref::<io::Error>() {
        // An I/O error's `source` skips the error that it wraps.
        Some(error) => error.get_ref().map(|inner| inner as &(dyn Error + 'static)),
        None => error.source(),
    })
}
