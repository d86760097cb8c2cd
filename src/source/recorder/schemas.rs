//! The definitions of the recorded message types, which an MCAP file carries as its schemas.

/// Each row is a type's name and its fields, as ROS 2 declares them.
const FIELDS: &[(&str, &str)] = &[
    ("builtin_interfaces/Time", "int32 sec\nuint32 nanosec"),
    ("std_msgs/Header", "builtin_interfaces/Time stamp\nstring frame_id"),
    (
        "sensor_msgs/Image",
        "std_msgs/Header header\nuint32 height\nuint32 width\nstring encoding\nuint8 is_bigendian\nuint32 step\nuint8[] data",
    ),
    (
        "sensor_msgs/RegionOfInterest",
        "uint32 x_offset\nuint32 y_offset\nuint32 height\nuint32 width\nbool do_rectify",
    ),
    (
        "sensor_msgs/CameraInfo",
        "std_msgs/Header header\nuint32 height\nuint32 width\nstring distortion_model\nfloat64[] d\nfloat64[9] k\n\
         float64[9] r\nfloat64[12] p\nuint32 binning_x\nuint32 binning_y\nsensor_msgs/RegionOfInterest roi",
    ),
    ("geometry_msgs/Vector3", "float64 x\nfloat64 y\nfloat64 z"),
    ("geometry_msgs/Quaternion", "float64 x 0\nfloat64 y 0\nfloat64 z 0\nfloat64 w 1"),
    ("geometry_msgs/Transform", "geometry_msgs/Vector3 translation\ngeometry_msgs/Quaternion rotation"),
    (
        "geometry_msgs/TransformStamped",
        "std_msgs/Header header\nstring child_frame_id\ngeometry_msgs/Transform transform",
    ),
    ("geometry_msgs/Point", "float64 x\nfloat64 y\nfloat64 z"),
    ("geometry_msgs/Pose", "geometry_msgs/Point position\ngeometry_msgs/Quaternion orientation"),
    ("geometry_msgs/PoseStamped", "std_msgs/Header header\ngeometry_msgs/Pose pose"),
    ("tf2_msgs/TFMessage", "geometry_msgs/TransformStamped[] transforms"),
    (
        "sensor_msgs/Imu",
        "std_msgs/Header header\ngeometry_msgs/Quaternion orientation\nfloat64[9] orientation_covariance\n\
         geometry_msgs/Vector3 angular_velocity\nfloat64[9] angular_velocity_covariance\n\
         geometry_msgs/Vector3 linear_acceleration\nfloat64[9] linear_acceleration_covariance",
    ),
];

fn fields_of(name: &str) -> &'static str {
    FIELDS.iter().find(|(own, _)| *own == name).map_or("", |(_, fields)| fields)
}

/// Returns the `ros2msg` text of a type such as `sensor_msgs/Image`: its fields, then those of each type that it
/// uses, directly or not.
pub fn definition(name: &str) -> String {
    let mut text = String::new();
    let mut types = vec![name];
    let mut written = 0;
    while let Some(&name) = types.get(written) {
        if written > 0 {
            text += &format!("{}\nMSG: {name}\n", "=".repeat(80));
        }
        let fields = fields_of(name);
        text += &format!("{fields}\n");
        written += 1;
        for field_type in fields.lines().filter_map(|line| line.split([' ', '[']).next()) {
            // Only a message type has a package; the others are built in.
            if field_type.contains('/') && !types.contains(&field_type) {
                types.push(field_type);
            }
        }
    }
    text
}
