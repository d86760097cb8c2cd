use super::*;
use crate::source::ros::messages::{Header, Image, TfMessage, Time};

/// This is a 2x1 `mono8` image in the frame `/a`, taken at 7.5 s, as each version of ROS writes it.
const CDR_IMAGE: &[u8] = b"\0\x01\0\0\x07\0\0\0\0\x65\xcd\x1d\x03\0\0\0/a\0\0\x01\0\0\0\x02\0\0\0\
    \x06\0\0\0mono8\0\0\0\x02\0\0\0\x02\0\0\0\x08\x09";
const ROS1_IMAGE: &[u8] = b"\x63\0\0\0\x07\0\0\0\0\x65\xcd\x1d\x02\0\0\0/a\x01\0\0\0\x02\0\0\0\
    \x05\0\0\0mono8\0\x02\0\0\0\x02\0\0\0\x08\x09";
const IMAGES: [(Serialisation, &[u8]); 2] =
    [(Serialisation::Cdr, CDR_IMAGE), (Serialisation::Ros1, ROS1_IMAGE)];

#[test]
fn an_image_is_written_as_ros_2_writes_it() {
    let header = Header { stamp: Time::from_nanoseconds(7_500_000_000), frame_id: "/a".into() };
    let image = Image {
        header,
        height: 1,
        width: 2,
        encoding: "mono8".into(),
        is_bigendian: 0,
        step: 2,
        data: &[8, 9],
    };
    assert_eq!(encode_cdr(&image).unwrap(), CDR_IMAGE);
}

#[test]
fn both_serialisations_give_the_same_image_and_what_follows_it() {
    for (serialisation, bytes) in IMAGES {
        let message = Message::new(serialisation, [bytes, b"more"].concat()).unwrap();
        let (image, rest) = message.decode_with_rest::<Image>().unwrap();
        assert_eq!(image.header.stamp.seconds(), 7.5);
        assert_eq!(image.header.frame_id, "a");
        assert_eq!([image.width, image.height], [2, 1]);
        assert_eq!(image.encoding, "mono8");
        assert_eq!(image.data, [8, 9]);
        assert_eq!(rest, b"more");
    }
}

#[test]
fn a_message_that_is_cut_off_or_claims_too_much_is_an_error() {
    for (serialisation, bytes) in IMAGES {
        for length in CDR_PREFIX.len()..bytes.len() {
            let message = Message::new(serialisation, bytes[..length].to_vec()).unwrap();
            assert_eq!(message.decode::<Image>().err().unwrap(), TOO_SHORT, "{length} bytes");
        }
        let billions = Message::new(serialisation, [CDR_PREFIX, [0xff; 4]].concat()).unwrap();
        assert_eq!(billions.decode::<TfMessage>().err().unwrap(), TOO_SHORT);
    }
}

#[test]
fn a_name_that_is_not_utf_8_does_not_cost_the_image() {
    let bytes = CDR_IMAGE.iter().map(|&byte| if byte == b'a' { 0xff } else { byte }).collect();
    let message = Message::new(Serialisation::Cdr, bytes).unwrap();
    assert_eq!(message.decode::<Image>().unwrap().data, [8, 9]);
}

#[test]
fn big_endian_cdr_gives_the_same_image() {
    let bytes = b"\0\0\0\0\0\0\0\x07\x1d\xcd\x65\0\0\0\0\x03/a\0\0\0\0\0\x01\0\0\0\x02\
        \0\0\0\x06mono8\0\0\0\0\0\0\x02\0\0\0\x02\x08\x09";
    let message = Message::new(Serialisation::Cdr, bytes.to_vec()).unwrap();
    let image: Image = message.decode().unwrap();
    assert_eq!(image.header.stamp.seconds(), 7.5);
    assert_eq!([image.width, image.height], [2, 1]);
    assert_eq!(image.data, [8, 9]);
}
