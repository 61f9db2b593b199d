//! The unit of transfer on the pipes: [`MAGIC`], a 32-bit channel ID, a kind, a 32-bit length, and the payload.

use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

/// Its first byte never occurs in UTF-8, so text that native code prints between frames can be skipped.
const MAGIC: [u8; 4] = *b"\xffSVM";
pub(crate) const HEADER_BYTES: usize = 13;
/// Longer text between frames is reported in pieces.
const MAX_TEXT_BYTES: u64 = 64 << 10;

/// The frames that the JVM receives.
#[derive(Clone, Copy)]
pub(crate) enum CommandKind {
    Properties = 0,
    Open = 1,
    Request = 2,
    Reply = 3,
    ReplyError = 4,
    Cancel = 5,
    Close = 6,
}

/// The frames that the JVM sends.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FrameKind {
    Response,
    Exception,
    Callback,
    Log,
}

pub(crate) struct Frame {
    pub channel_id: u32,
    pub kind: FrameKind,
    pub payload: Vec<u8>,
}

/// Fills in the first [`HEADER_BYTES`] of `frame`.
pub(crate) fn write_header(frame: &mut [u8], channel_id: u32, kind: CommandKind) {
    let length = (frame.len() - HEADER_BYTES) as u32;
    frame[..4].copy_from_slice(&MAGIC);
    frame[4..8].copy_from_slice(&channel_id.to_le_bytes());
    frame[8] = kind as u8;
    frame[9..HEADER_BYTES].copy_from_slice(&length.to_le_bytes());
}

/// Passes any text that precedes the frame to `on_text`. The end of `input` is an `UnexpectedEof` error.
pub(crate) async fn read_frame(
    input: &mut (impl AsyncBufRead + Unpin),
    on_text: impl Fn(&[u8]),
) -> std::io::Result<Frame> {
    loop {
        let mut text = Vec::new();
        if input.take(MAX_TEXT_BYTES).read_until(MAGIC[0], &mut text).await? == 0 {
            return Err(std::io::ErrorKind::UnexpectedEof.into());
        }
        let has_frame = text.pop_if(|byte| *byte == MAGIC[0]).is_some();
        on_text(&text);
        if has_frame {
            break;
        }
    }
    let mut magic = [0; 3];
    input.read_exact(&mut magic).await?;
    let channel_id = input.read_u32_le().await?;
    let kind = match (magic == MAGIC[1..], input.read_u8().await?) {
        (true, 7) => FrameKind::Response,
        (true, 8) => FrameKind::Exception,
        (true, 9) => FrameKind::Callback,
        (true, 10) => FrameKind::Log,
        _ => return Err(std::io::ErrorKind::InvalidData.into()),
    };
    let mut payload = vec![0; input.read_u32_le().await? as usize];
    input.read_exact(&mut payload).await?;
    Ok(Frame { channel_id, kind, payload })
}
