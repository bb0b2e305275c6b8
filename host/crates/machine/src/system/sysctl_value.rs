//! A kernel variable's bytes as text. They come without a type, so their shape decides.

/// A string as it is, an integer in decimal, and anything else in hexadecimal.
pub fn as_text(bytes: &[u8]) -> String {
    if let Some(Ok(string)) = bytes.strip_suffix(&[0]).map(str::from_utf8)
        && !string.contains(char::is_control)
    {
        format!("{string}\n")
    } else if let Ok(integer) = bytes.try_into() {
        format!("{}\n", i32::from_ne_bytes(integer))
    } else if let Ok(integer) = bytes.try_into() {
        format!("{}\n", i64::from_ne_bytes(integer))
    } else {
        bytes.iter().map(|byte| format!("{byte:02x}")).chain(["\n".into()]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shape_tells_a_string_from_an_integer_of_the_same_length() {
        assert_eq!(as_text(b"Apple M2 Pro\0"), "Apple M2 Pro\n");
        assert_eq!(as_text(b"Mac14,9\0"), "Mac14,9\n");
        assert_eq!(as_text(&0_i32.to_ne_bytes()), "0\n");
        assert_eq!(as_text(&1_i32.to_ne_bytes()), "1\n");
        assert_eq!(as_text(&(16_i64 << 30).to_ne_bytes()), "17179869184\n");
        assert_eq!(as_text(&[1, 0xab]), "01ab\n");
    }
}
