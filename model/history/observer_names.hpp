#pragma once

// The names under which observers report their Coverage, and by which checks ask for it. Histories store them.

#include <string>

namespace peakproof::observer_name {

inline std::string postgres(const std::string& database) {
    return "postgres/" + database;
}
inline std::string canary(const std::string& database) {
    return "canary/" + database;
}
inline std::string server_log(const std::string& database) {
    return "log/" + database;
}
inline std::string count(const std::string& database, const std::string& query) {
    return "count/" + database + "/" + query;
}
inline std::string transactions(const std::string& database) {
    return "transactions/" + database;
}
inline std::string pooler(const std::string& database) {
    return "pooler/" + database;
}
inline std::string lag(const std::string& group, const std::string& topic) {
    return "lag/" + group + "/" + topic;
}
inline std::string pods(const std::string& service) {
    return "pods/" + service;
}
inline std::string redis(const std::string& server) {
    return "redis/" + server;
}
inline std::string keys(const std::string& server, const std::string& pattern) {
    return "keys/" + server + "/" + pattern;
}

}  // namespace peakproof::observer_name
