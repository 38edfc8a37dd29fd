//! The formats of `printf`.

use memopt_ir::Type;

use super::Machine;
use crate::values::{Number, Result, Scalar, Stop, Val, undefined, unsupported};

/// A wider field is not from a real program.
const MAX_WIDTH: usize = 4096;

impl Machine<'_> {
    pub(super) fn format(&mut self, format: &Scalar, args: &[(Val, Type)]) -> Result<Vec<u8>> {
        let format = self.string(format, u64::MAX)?;
        let (mut text, mut rest, mut args) = (Vec::new(), format.as_slice(), args.iter());
        while let Some((&first, tail)) = rest.split_first() {
            rest = tail;
            if first != b'%' {
                text.push(first);
                continue;
            }
            let mut take = |is_part: &dyn Fn(&u8) -> bool| {
                let (part, after) = rest.split_at(rest.iter().take_while(|byte| is_part(byte)).count());
                rest = after;
                String::from_utf8_lossy(part).into_owned()
            };
            let (flags, width) =
                (take(&|byte| b"-+ #0".contains(byte)), take(&u8::is_ascii_digit).parse().unwrap_or(0));
            let precision =
                (!take(&|&byte| byte == b'.').is_empty()).then(|| take(&u8::is_ascii_digit).parse().unwrap_or(0));
            let length = take(&|byte| b"hlzjt".contains(byte));
            let Some((&conversion, tail)) = rest.split_first() else {
                return undefined("a format ends within a conversion");
            };
            rest = tail;
            if conversion == b'%' {
                text.push(b'%');
                continue;
            } else if width > MAX_WIDTH || precision > Some(MAX_WIDTH) {
                return unsupported("a field this wide");
            }
            let Some((Val::Scalar(value), ty)) = args.next() else { return undefined("a format lacks an argument") };
            let (sign, body) = self.convert_argument(conversion, &length, &flags, precision, value, *ty)?;
            let padding = width.saturating_sub(sign.len() + body.len());
            let is_zero_padded = flags.contains('0')
                && !flags.contains('-')
                && !b"sc".contains(&conversion)
                && (precision.is_none() || conversion == b'f');
            let (spaces, zeros) = if is_zero_padded { (0, padding) } else { (padding, 0) };
            let (before, after) = if flags.contains('-') { (0, spaces) } else { (spaces, 0) };
            text.extend([vec![b' '; before], sign.into(), vec![b'0'; zeros], body, vec![b' '; after]].concat());
        }
        Ok(text)
    }

    /// The sign or prefix of one argument, and its digits or text.
    fn convert_argument(
        &mut self,
        conversion: u8,
        length: &str,
        flags: &str,
        precision: Option<usize>,
        value: &Scalar,
        ty: Type,
    ) -> Result<(&'static str, Vec<u8>)> {
        if conversion == b's' && ty == Type::PTR {
            return Ok(("", self.string(value, precision.map_or(u64::MAX, |most| most as u64))?));
        } else if self.movable(value).is_some() {
            return Err(Stop::Undetermined);
        }
        let width = self.sort(ty)?.width().min(match length {
            "hh" => 8,
            "h" => 16,
            "" if !b"fp".contains(&conversion) => 32,
            _ => 64,
        });
        let bits = value.require("an argument of `printf`")?.wrap(width);
        let sign_of = |is_negative| {
            if is_negative { "-" } else { ["+", " "].into_iter().find(|&sign| flags.contains(sign)).unwrap_or("") }
        };
        let (number, digits, is_marked) = (bits.low(), precision.unwrap_or(1), flags.contains('#') && !bits.is_zero());
        let (sign, body) = match conversion {
            b'c' => return Ok(("", vec![number as u8])),
            b'd' | b'i' => {
                let signed = bits.signed(width);
                (sign_of(signed < Number::ZERO), format!("{:0digits$}", (signed.low() as i64).unsigned_abs()))
            }
            b'u' => ("", format!("{number:0digits$}")),
            b'o' => (if is_marked { "0" } else { "" }, format!("{number:0digits$o}")),
            b'x' => (if is_marked { "0x" } else { "" }, format!("{number:0digits$x}")),
            b'X' => (if is_marked { "0X" } else { "" }, format!("{number:0digits$X}")),
            b'p' => ("", if number == 0 { "(nil)".into() } else { format!("{number:#x}") }),
            b'f' if ty == Type::DOUBLE => {
                let real = f64::from_bits(number);
                (sign_of(real.is_sign_negative()), format!("{:.*}", precision.unwrap_or(6), real.abs()).to_lowercase())
            }
            _ => return unsupported(format!("the conversion `%{}` of `printf`", conversion as char)),
        };
        Ok((sign, body.into()))
    }
}
