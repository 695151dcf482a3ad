#include "traffic/openapi_operation.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>

#include "model/load/script.hpp"
#include "model/load/words.hpp"
#include "support/error.hpp"
#include "support/numbers.hpp"
#include "support/yaml_truth.hpp"
#include "traffic/drafter.hpp"
#include "traffic/openapi_values.hpp"
#include "traffic/shapes.hpp"
#include "traffic/texts.hpp"

namespace peakproof::traffic {
namespace {

using yaml::Node;

void add_to_query(HttpStep& step, std::string_view name, std::string_view value) {
    step.path += fmt::format("{}{}={}", step.path.contains('?') ? '&' : '?', as_url_value(name), value);
}

void add_to_cookies(HttpStep& step, std::string_view name, std::string_view value) {
    auto& line = step.headers["Cookie"];
    line += fmt::format("{}{}={}", line.empty() ? "" : "; ", as_url_value(name), value);
}

void set_header(HttpStep& step, const std::string& name, const std::string& value) {
    if (name.empty() || as_url_value(name) != name || !http::is_header_value(value))
        throw Undraftable{"they need a header that cannot be sent", name};
    if (!boost::iequals(name, "host") && !boost::iequals(name, "content-length") &&
        !boost::iequals(name, "transfer-encoding"))
        step.headers[name] = value;
}

const Node& json_media(const Node& holder) {
    const auto& all = holder["content"].children;
    const auto found =
        std::ranges::find_if(all, [](const Node& media) { return media.key.contains("json") || media.key == "*/*"; });
    return found != all.end() ? *found : holder["content"]["application/json"];
}

class OperationWriter {
public:
    OperationWriter(const std::vector<Operation>& all, ApiDocument& document, const Options& options)
        : all_(all), document_(document), values_(document), options_(options) {}

    std::vector<HttpStep> write(const Operation& operation) {
        std::string path;
        std::string_view rest = operation.path;
        for (auto open = rest.find('{');
             open != std::string_view::npos && rest.find('}', open) != std::string_view::npos; open = rest.find('{')) {
            path += as_url_part(rest.substr(0, open));
            rest.remove_prefix(open);
            const auto name = rest.substr(1, rest.find('}') - 1);
            const auto before = std::string_view(operation.path).substr(0, operation.path.size() - rest.size());
            rest.remove_prefix(name.size() + 2);
            path += path_value(operation, {std::string(name), before, path, !rest.contains('{')});
        }
        if (operation.method == "DELETE" && !made_)
            throw Undraftable{"they would delete what the load did not make", ""};
        steps_.push_back(request(operation, path + as_url_part(rest)));
        return std::move(steps_);
    }

private:
    struct Slot {
        std::string name;
        std::string_view before;  ///< The path up to it, as the document writes it.
        std::string_view filled;  ///< The same, with its values.
        bool last;
    };

    /// The operation's own first, since they override its path's.
    std::vector<const Node*> parameters(const Operation& operation) {
        std::vector<const Node*> found;
        for (const auto* holder : {operation.node, operation.item}) {
            for (const auto& each : (*holder)["parameters"].children) {
                const auto& parameter = document_.resolved(each);
                const auto same = [&](const Node* other) {
                    return (*other)["name"].text == parameter["name"].text &&
                           (*other)["in"].text == parameter["in"].text;
                };
                if (std::ranges::none_of(found, same)) found.push_back(&parameter);
            }
        }
        return found;
    }

    const Node& success_of(const Operation& operation) {
        const auto& answers = (*operation.node)["responses"];
        const auto found =
            std::ranges::find_if(answers.children, [](const Node& answer) { return answer.key.starts_with('2'); });
        return found != answers.children.end() ? document_.resolved(*found) : answers["200"];
    }

    /// Where an answer has the id: in a list's first item if `of_list`, and perhaps inside an envelope.
    std::optional<std::string> pointer_to(const Node& schema, const std::string& name, bool of_list, int depth = 0) {
        if (depth > 3) return std::nullopt;
        if (document_.type_of(schema) == "array") {
            const auto inner =
                of_list ? pointer_to(document_.keyword(schema, "items"), name, false, depth + 1) : std::nullopt;
            return inner.transform([](const std::string& pointer) { return "/0" + pointer; });
        }
        auto properties = document_.properties_of(schema);
        std::erase_if(properties,
                      [](const Node* property) { return property->key.find_first_of("/~") != std::string::npos; });
        const auto words = words_of(name);
        for (const auto& wanted : {words, std::vector{words.empty() ? "id" : words.back()}}) {
            const auto found =
                std::ranges::find(properties, wanted, [](const Node* property) { return words_of(property->key); });
            if (!of_list && found != properties.end()) return '/' + (*found)->key;
        }
        for (const auto* property : properties) {
            const bool envelope =
                properties.size() == 1 ||
                is_listed(property->key, "data result results items content records value _embedded") ||
                (of_list && document_.type_of(*property) == "array" && !is_listed(property->key, "errors links"));
            if (const auto inner = envelope ? pointer_to(*property, name, of_list, depth + 1) : std::nullopt)
                return '/' + property->key + *inner;
        }
        return std::nullopt;
    }

    /// Adds a step that lists the collection or adds to it, and captures an id from its answer.
    std::optional<std::string> id_from_collection(std::string_view method, const Slot& slot) try {
        if (!slot.before.ends_with('/') || (method == "POST" && !options_.unsafe_methods)) return std::nullopt;
        const auto source = std::ranges::find_if(all_, [&](const Operation& other) {
            return other.method == method && (other.path == slot.before || other.path + '/' == slot.before);
        });
        if (source == all_.end()) return std::nullopt;
        const auto pointer = pointer_to(json_media(success_of(*source))["schema"], slot.name, method == "GET");
        if (!pointer) return std::nullopt;
        auto step = request(
            *source, std::string(slot.filled.substr(0, slot.filled.size() - (source->path.ends_with('/') ? 0 : 1))));
        const auto name = steps_.empty() ? "id" : fmt::format("id_{}", steps_.size() + 1);
        step.capture[name] = {.json = *pointer};
        steps_.push_back(std::move(step));
        made_ = method == "POST" && slot.last;
        return "{{" + name + "}}";
    } catch (const Undraftable&) {
        return std::nullopt;
    }

    std::string path_value(const Operation& operation, const Slot& slot) {
        const auto all = parameters(operation);
        const auto described = std::ranges::find_if(
            all, [&](const Node* each) { return (*each)["in"].text == "path" && (*each)["name"].text == slot.name; });
        const auto collection = words_of(slot.before);
        const auto variable =
            Drafter::variable_for(words_of(slot.name).size() == 1 && names_id(slot.name) && !collection.empty()
                                      ? singular(collection.back()) + ' ' + slot.name
                                      : slot.name);
        const auto from_document = [&] { return fmt::to_string(fmt::join(values_.parameter(**described, true), ",")); };
        // A write works on a thing of its own, so that users do not delete or lock each other's.
        if (slot.last && !is_safe_method(operation.method)) {
            if (auto made = id_from_collection("POST", slot)) return *made;
        }
        if (auto given = Drafter::in_url_if_set(variable)) return *given;
        if (described != all.end() && values_.given_for(**described)) return from_document();
        for (const auto* method : {"GET", "POST"}) {
            if (auto id = id_from_collection(method, slot)) return *id;
        }
        const auto& schema = described != all.end() ? (**described)["schema"] : (*operation.node)["schema"];
        if (is_listed(document_.type_of(schema), "integer number boolean") ||
            document_.keyword(schema, "format").text.starts_with("date"))
            return from_document();
        throw Undraftable{"they need an id that exists (set the variable and draft again, or give it an example)",
                          variable};
    }

    void add_parameter(HttpStep& step, const Node& parameter) {
        const auto& name = parameter["name"].text;
        const auto& place = parameter["in"].text;
        const bool required = yaml::is_true(parameter["required"].text);
        // An example of a cursor points into somebody else's data.
        const bool shown = place == "query" && !names_secret(name) && !any_word_listed(name, "cursor after before") &&
                           !yaml::is_true(parameter["deprecated"].text) && !parameter["content"] &&
                           values_.example_of(parameter) && values_.example_of(parameter).kind != Node::Kind::map;
        if (place == "path" || (!required && !shown)) return;
        const auto variable = Drafter::variable_for(name);
        const bool secret = names_secret(name) && !is_listed(name, "key");
        const auto texts = secret
                               ? std::vector{place == "query" ? Drafter::in_url(variable) : Drafter::in_text(variable)}
                               : values_.parameter(parameter, place != "header");
        const auto joined = fmt::to_string(fmt::join(texts, ","));
        if (place == "header")
            return set_header(step, name, any_word_listed(name, "idempotency") ? "{{uuid}}" : joined);
        if (place == "cookie") return add_to_cookies(step, name, joined);
        for (const auto& text : parameter["explode"].text == "false" ? std::vector{joined} : texts)
            add_to_query(step, name, text);
    }

    /// The first way to log in that it lists, unless it may be called without.
    void add_credentials(HttpStep& step, const Operation& operation) {
        const auto& own = (*operation.node)["security"];
        const auto& ways = (own ? own : document_.root()["security"]).children;
        if (ways.empty() || std::ranges::any_of(ways, [](const Node& way) { return way.children.empty(); })) return;
        for (const auto& needed : ways[0].children) {
            const auto& scheme = document_.resolved(document_.root()["components"]["securitySchemes"][needed.key]);
            if (!scheme)
                throw BadInput(
                    fmt::format("{}: components.securitySchemes has no '{}'", needed.where.to_string(), needed.key));
            const auto variable = Drafter::variable_for(needed.key);
            const auto& type = scheme["type"].text;
            const bool basic = boost::iequals(scheme["scheme"].text, "basic");
            if (type == "apiKey" && scheme["in"].text == "query") {
                add_to_query(step, scheme["name"].text, Drafter::in_url(variable));
            } else if (type == "apiKey" && scheme["in"].text == "cookie") {
                add_to_cookies(step, scheme["name"].text, Drafter::in_text(variable));
            } else if (type == "apiKey") {
                set_header(step, scheme["name"].text, Drafter::in_text(variable));
            } else if (type == "oauth2" || type == "openIdConnect" || basic ||
                       boost::iequals(scheme["scheme"].text, "bearer")) {
                step.headers["Authorization"] = (basic ? "Basic " : "Bearer ") + Drafter::in_text(variable);
            } else if (type != "mutualTLS") {
                throw Undraftable{"they log in in a way that a load cannot", needed.key};
            }
        }
    }

    void add_body(HttpStep& step, const Node& body) {
        const auto& form = body["content"]["application/x-www-form-urlencoded"];
        const auto& offered = body["content"].children;
        const auto with_text = std::ranges::find_if(
            offered, [&](const Node& media) { return values_.example_of(media).kind == Node::Kind::scalar; });
        const Node* media = &json_media(body);
        if (*media) {
            step.body = values_.json_body(*media);
        } else if (form) {
            step.body = values_.form_body(*(media = &form));
        } else if (with_text != offered.end() && !with_text->key.starts_with("multipart/")) {
            step.body = as_text(values_.example_of(*(media = &*with_text)).text);
        } else if (offered.empty()) {
            return;
        } else {
            throw Undraftable{"their bodies are neither JSON nor a form", ""};
        }
        set_header(step, "Content-Type", media->key.contains('*') ? "application/json" : as_text(media->key));
    }

    HttpStep request(const Operation& operation, const std::string& path) {
        const auto& answers = success_of(operation)["content"];
        if (answers.children.size() == 1 && answers["text/event-stream"])
            throw Undraftable{"their answers are streams", ""};
        const auto* holder = (*operation.node)["servers"]   ? operation.node
                             : (*operation.item)["servers"] ? operation.item
                                                            : &document_.root();
        const auto server = server_of(*holder);
        auto base = options_.base_path.size() > 1 ? std::string_view() : split_target(server).path;
        while (base.ends_with('/')) base.remove_suffix(1);
        base.remove_prefix(std::min(base.find_first_not_of("./"), base.size()));
        HttpStep step{.tag = operation.name(),
                      .path = (base.empty() ? "" : '/' + as_url_part(base)) + path,
                      .method = operation.method};
        if (step.path.empty()) step.path = "/";
        for (const auto* parameter : parameters(operation)) add_parameter(step, *parameter);
        add_credentials(step, operation);
        if (!is_safe_method(operation.method)) add_body(step, document_.resolved((*operation.node)["requestBody"]));
        if (const auto& media = json_media(success_of(operation)); media && answers.children.size() > 1)
            set_header(step, "Accept", as_text(media.key));
        for (const auto& answer : (*operation.node)["responses"].children) {
            const auto status = whole_text_as<std::int64_t>(answer.key);
            if (!success_of(operation) && status >= 300 && status < 400 && !step.expect)
                step.expect = Expectation{{*status}};
        }
        return step;
    }

    const std::vector<Operation>& all_;
    ApiDocument& document_;
    ApiValues values_;
    const Options& options_;
    std::vector<HttpStep> steps_;
    bool made_ = false;  ///< The last id in the path is of something that an earlier step made.
};

}  // namespace

std::string server_of(const Node& holder) {
    if (holder["servers"].children.empty()) return "";
    const auto& server = holder["servers"].children[0];
    auto url = server["url"].text;
    for (const auto& variable : server["variables"].children) {
        if (url.size() < 2048) boost::replace_all(url, '{' + variable.key + '}', variable["default"].text);
    }
    return url.starts_with("//") ? "http:" + url : url;
}

std::vector<HttpStep> steps_for(const Operation& operation, const std::vector<Operation>& all, ApiDocument& document,
                                const Options& options) {
    return OperationWriter(all, document, options).write(operation);
}

}  // namespace peakproof::traffic
