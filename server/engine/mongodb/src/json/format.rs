//! Writes a BSON value as JSON, with the spacing of Kettle's output.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use mongodb::bson::{Bson, doc};
use samovar_shared::value::double_to_string;

pub fn format_json(value: &Bson) -> String {
    let mut output = String::new();
    write_value(value, &mut output);
    output
}

fn write_value(value: &Bson, output: &mut String) {
    let wrapper = match value {
        Bson::Document(document) => {
            output.push_str("{ ");
            for (index, (name, member)) in document.iter().enumerate() {
                output.push_str(if index == 0 { "" } else { " , " });
                output.push_str(&serde_json::to_string(name).unwrap_or_default());
                output.push_str(" : ");
                write_value(member, output);
            }
            return output.push('}');
        }
        Bson::Array(elements) => {
            output.push_str("[ ");
            for (index, element) in elements.iter().enumerate() {
                output.push_str(if index == 0 { "" } else { " , " });
                write_value(element, output);
            }
            return output.push(']');
        }
        Bson::Double(number) if number.is_finite() => return output.push_str(&double_to_string(*number)),
        Bson::Double(number) => doc! { "$numberDouble": double_to_string(*number) },
        Bson::ObjectId(id) => doc! { "$oid": id.to_hex() },
        Bson::Decimal128(number) => doc! { "$numberDecimal": number.to_string() },
        Bson::DateTime(time) => match jiff::Timestamp::from_millisecond(time.timestamp_millis()) {
            Ok(timestamp) if time.try_to_rfc3339_string().is_ok() => doc! { "$date": format!("{timestamp:.3}") },
            _ => doc! { "$date": time.timestamp_millis() },
        },
        Bson::Binary(binary) => {
            let subtype = format!("{:02x}", u8::from(binary.subtype));
            doc! { "$binary": { "base64": STANDARD.encode(&binary.bytes), "subType": subtype } }
        }
        other => return output.push_str(&serde_json::to_string(other).unwrap_or_default()),
    };
    write_value(&Bson::Document(wrapper), output);
}
