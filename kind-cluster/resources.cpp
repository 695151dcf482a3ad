#include "kind-cluster/resources.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "support/yaml.hpp"

namespace peakproof::lab {

std::string resource(const std::string& name, const Substitutions& substitutions) {
    static const std::map<std::string_view, std::string_view> files{
#include "resources.inc"
    };
    std::string text(files.at(name));
    for (const auto& [key, value] : substitutions) boost::replace_all(text, "${" + key + "}", value);
    return text;
}

json::array resource_objects(const std::string& name, const Substitutions& substitutions) {
    json::array objects;
    for (const auto& document : yaml::parse(resource(name, substitutions), name)) {
        objects.push_back(yaml::to_json(document));
    }
    return objects;
}

}  // namespace peakproof::lab
