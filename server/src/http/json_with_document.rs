//! An HTTP body that consists of one line of JSON followed by a document.

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::response::{IntoResponse, Response};
use samovar_api::{decode_with_document, encode_with_document};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::ApiError;

pub struct JsonWithDocument<T>(pub T, pub Bytes);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for JsonWithDocument<T> {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let body = Bytes::from_request(request, state).await.map_err(IntoResponse::into_response)?;
        let (header, document) =
            decode_with_document(&body).map_err(|error| ApiError::bad_request(error).into_response())?;
        Ok(Self(header, body.slice_ref(document)))
    }
}

impl<T: Serialize> IntoResponse for JsonWithDocument<T> {
    fn into_response(self) -> Response {
        encode_with_document(&self.0, &self.1).into_response()
    }
}
